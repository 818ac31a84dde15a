import pickle

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from core import UnreadableObject, UsageError
from showtell.classifier import Classifier
from tests.tiny_models import tiny_siglip


@parametrize_with_checks([Classifier()])
def test_it_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def test_its_probabilities_are_about_as_sure_as_it_is_right():
    features, labels = load_wine(return_X_y=True)
    chances = cross_val_predict(Classifier(), features[:, :3], labels, method="predict_proba")
    right = (chances.argmax(axis=1) == labels).mean()
    assert 0.7 < right < 0.9
    assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.05)


def test_a_search_chooses_among_learners_and_their_settings():
    grid = [{"learner": ["ridge"]}, {"learner_settings": [{"shrinkage": 0.1}, {"shrinkage": 1}]}]
    search = GridSearchCV(Classifier(), grid, error_score="raise").fit(*load_wine(return_X_y=True))
    scores = search.cv_results_["mean_test_score"]
    assert scores.min() > 0.9
    assert scores[1] != scores[2]


def test_one_example_of_each_class_is_enough():
    fitted = Classifier().fit(np.eye(3), ["c", "a", "b"])
    assert fitted.predict(np.eye(3) + 0.1).tolist() == ["c", "a", "b"]


def test_it_takes_photos_as_paths_images_or_pixels(tmp_path):
    grain = np.random.default_rng(0).integers(0, 40, (12, 20, 20, 3), np.uint8)
    pixels = grain + np.array([(200, 0, 0), (0, 0, 200)] * 6, np.uint8)[:, None, None]
    images, labels = list(map(Image.fromarray, pixels)), ["red", "blue"] * 6
    paths = [str(tmp_path / f"{number}.png") for number in range(12)]
    for image, path in zip(images, paths, strict=True):
        image.save(path)
    settings = {"model": str(tiny_siglip(tmp_path / "model")), "engine": "torch"}
    classifier = Classifier(perceiver_settings=settings)
    assert cross_val_score(classifier, paths, labels, cv=3, error_score="raise").min() == 1
    fitted = pickle.loads(pickle.dumps(classifier.fit(np.array(paths), labels)))
    assert fitted.predict(images).tolist() == fitted.predict(pixels).tolist() == labels
    with pytest.raises(UnreadableObject, match=r"gone\.png"):
        fitted.predict([paths[0], tmp_path / "gone.png"])
    with pytest.raises(ValueError, match="fitted on features"):
        classifier.fit(np.eye(2), [0, 1]).predict(paths)


def test_a_learner_of_definitions_is_refused():
    with pytest.raises(UsageError, match="does not learn from examples"):
        Classifier("enc").fit(np.eye(2), [0, 1])
