"""Baseline estimators for data frames with categorical columns, numbers and missing values."""

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler


def make_logistic_regression():
    numeric_pipeline = make_pipeline(
        SimpleImputer(strategy="median", add_indicator=True), StandardScaler()
    )
    preprocessor = make_column_transformer(
        (numeric_pipeline, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(preprocessor, LogisticRegression(max_iter=2000))


def make_gradient_boosting():
    return HistGradientBoostingClassifier(early_stopping=True, random_state=0)


def make_explainable_boosting():
    from interpret.glassbox import ExplainableBoostingClassifier

    return ExplainableBoostingClassifier(outer_bags=3, n_jobs=1, random_state=0)


class MixedNB(ClassifierMixin, BaseEstimator):
    """GaussianNB on mean-imputed numbers, and CategoricalNB with code 0 for missing or unseen."""

    def fit(self, frame, y):
        self.classes_, class_counts = np.unique(y, return_counts=True)
        self.log_prior_ = np.log(class_counts / class_counts.sum())
        numeric_columns = list(frame.select_dtypes("number"))
        categorical_columns = [name for name in frame if name not in numeric_columns]
        self.components_ = []
        if numeric_columns:
            imputer = SimpleImputer()
            model = GaussianNB().fit(imputer.fit_transform(frame[numeric_columns]), y)
            self.components_.append((numeric_columns, imputer, 0, model))
        if categorical_columns:
            encoder = OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
            )
            model = CategoricalNB().fit(encoder.fit_transform(frame[categorical_columns]) + 1, y)
            self.components_.append((categorical_columns, encoder, 1, model))
        return self

    def predict_proba(self, frame):
        joint_log_likelihood = self.log_prior_
        for columns, transformer, offset, model in self.components_:
            x = transformer.transform(frame[columns]) + offset
            joint_log_likelihood = (
                joint_log_likelihood + model.predict_joint_log_proba(x) - self.log_prior_
            )
        return softmax(joint_log_likelihood, axis=1)

    def predict(self, frame):
        return self.classes_[self.predict_proba(frame).argmax(axis=1)]
