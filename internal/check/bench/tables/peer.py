"""Fits CatBoost or an RBF SVM to all the rows of one file, and scores it on another's."""

import json
import sys
import time
from typing import Any

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.metrics import accuracy_score, log_loss, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def read(path: str) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(path)
    return table.iloc[:, :-1], table.iloc[:, -1]


def svm(columns: int) -> Any:
    """Returns a classifier that chooses its C and γ on a fifth of the rows."""
    grid = {"svc__C": [1, 10, 100], "svc__gamma": [1 / columns, 2 / columns, 4 / columns]}
    return GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=ShuffleSplit(1, test_size=0.2, random_state=0))


def main(peer: str, task: str, train_path: str, test_path: str) -> None:
    (x, y), (test_x, test_y) = read(train_path), read(test_path)
    words = list(x.select_dtypes(exclude="number").columns)
    for table in x, test_x:
        table[words] = table[words].fillna("missing").astype(str)
    trees = CatBoostRegressor if task == "regression" else CatBoostClassifier
    model = svm(x.shape[1]) if peer == "svm" else trees(cat_features=words, thread_count=1, verbose=0, allow_writing_files=False)
    start = time.perf_counter()
    model.fit(x, y)
    answers = model.predict(test_x).ravel()
    result = {"Seconds": time.perf_counter() - start}
    if task == "regression":
        result["Loss"] = root_mean_squared_error(test_y, answers)
    else:
        result["Accuracy"] = accuracy_score(test_y, answers)
        if peer != "svm":
            result["Loss"] = log_loss(test_y, model.predict_proba(test_x), labels=model.classes_)
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
