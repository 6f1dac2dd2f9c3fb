"""Fits CatBoost, LightGBM or an RBF SVM to all the rows of one file, and scores it on another's."""

import json
import signal
import sys
import time
from typing import Any

import pandas as pd
from sklearn.metrics import accuracy_score, log_loss, root_mean_squared_error


def read(path: str) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(path)
    return table.iloc[:, :-1], table.iloc[:, -1]


def catboost(regression: bool, x: pd.DataFrame, test_x: pd.DataFrame) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    words = list(x.select_dtypes(exclude="number").columns)
    for table in x, test_x:
        table[words] = table[words].fillna("missing").astype(str)
    trees = CatBoostRegressor if regression else CatBoostClassifier
    return trees(cat_features=words, thread_count=1, verbose=0, allow_writing_files=False)


def lightgbm(regression: bool, x: pd.DataFrame, test_x: pd.DataFrame) -> Any:
    from lightgbm import LGBMClassifier, LGBMRegressor

    for table in x, test_x:
        table.columns = [f"x{j}" for j in range(table.shape[1])]  # it refuses some names
    for word in x.select_dtypes(exclude="number").columns:
        x[word] = x[word].astype("category")
        test_x[word] = test_x[word].astype("category")  # it matches the levels itself
    trees = LGBMRegressor if regression else LGBMClassifier
    return trees(n_jobs=1, verbose=-1)


def svm(regression: bool, x: pd.DataFrame, test_x: pd.DataFrame) -> Any:
    """Returns a classifier that chooses its C and γ on a fifth of the rows."""
    from sklearn.model_selection import GridSearchCV, ShuffleSplit
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    grid = {"svc__C": [1, 10, 100], "svc__gamma": [k / x.shape[1] for k in (1, 2, 4)]}
    return GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=ShuffleSplit(1, test_size=0.2, random_state=0))


def main(peer: str, task: str, train_path: str, test_path: str, limit: str) -> None:
    (x, y), (test_x, test_y) = read(train_path), read(test_path)
    model = {"catboost": catboost, "lightgbm": lightgbm, "svm": svm}[peer](task == "regression", x, test_x)
    signal.setitimer(signal.ITIMER_PROF, float(limit))  # which ends the process
    start = time.process_time()
    model.fit(x, y)
    answers = model.predict(test_x).ravel()
    result = {"Seconds": time.process_time() - start}
    if task == "regression":
        result["Loss"] = root_mean_squared_error(test_y, answers)
    else:
        result["Accuracy"] = accuracy_score(test_y, answers)
        if peer != "svm":
            result["Loss"] = log_loss(test_y, model.predict_proba(test_x), labels=model.classes_)
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
