"""Fit a small text classifier to raw messages in one call.

The messages are synthetic and model-labelled.
"""

import bayesclass as bc

messages = [
    {"text": "I was charged twice for my order", "label": "billing"},
    {"text": "Please refund the payment on my card", "label": "billing"},
    {"text": "The invoice shows the wrong price, so refund it", "label": "billing"},
    {"text": "My card payment was declined", "label": "billing"},
    {"text": "The parcel has not arrived yet", "label": "delivery"},
    {"text": "Where is my parcel? Tracking shows nothing", "label": "delivery"},
    {"text": "The courier left the parcel at the wrong address", "label": "delivery"},
    {"text": "My order arrived a week late", "label": "delivery"},
]
model = bc.fit(messages, "label", kinds={"text": "words"})

new_messages = ["Refund my card, I was charged too much", "Tracking says the courier has my parcel"]
for message, decision in zip(new_messages, bc.classify(bc.predict(model, new_messages))):
    print(f"{decision}: {message}")

print(bc.explain(model, {"text": new_messages[0]}), model.tables["text"][:6], sep="\n\n")
