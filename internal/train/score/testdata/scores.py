"""Writes scores.json: scikit-learn's scores for some logits. Run it with no arguments."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn import metrics


def case(logits: NDArray[np.float64], labels: NDArray[np.int64]) -> dict[str, object]:
    classes = logits.shape[1]
    p = softmax(logits.astype(np.float32).astype(np.float64), axis=1)
    present = np.unique(labels)
    ranked = [1] if classes == 2 else list(present)
    guesses = logits.argmax(axis=1)
    auc = [metrics.roc_auc_score(labels == c, p[:, c]) for c in ranked]
    precision = [metrics.average_precision_score(labels == c, p[:, c]) for c in ranked]
    return {
        "Logits": logits.ravel().tolist(),
        "Labels": labels.tolist(),
        "Want": {
            "Loss": metrics.log_loss(labels, p, labels=range(classes)),
            "Accuracy": metrics.accuracy_score(labels, guesses),
            "BalancedAccuracy": metrics.balanced_accuracy_score(labels, guesses),
            "AUC": np.mean(auc),
            "AveragePrecision": np.mean(precision),
        },
    }


def main() -> None:
    rng = np.random.default_rng(1)
    cases = {}
    for name, shares in {
        "two classes": [0.5, 0.5],
        "a rare class": [0.9, 0.1],
        "four classes": [0.4, 0.3, 0.2, 0.1],
        "an absent class": [0.5, 0, 0.3, 0.2],
    }.items():
        labels = rng.choice(len(shares), 40, p=shares)
        noise = rng.normal(size=(40, len(shares)))
        logits = (noise + np.eye(len(shares))[labels]).round(3)
        cases[name] = case(logits, labels)
        cases[f"{name}, five distinct rows"] = case(logits[rng.choice(5, 40)], labels)
        cases[f"{name}, all logits equal"] = case(np.zeros_like(logits), labels)
    lines = ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in cases.items())
    Path(__file__).with_suffix(".json").write_text("{\n" + lines + "\n}\n")


if __name__ == "__main__":
    main()
