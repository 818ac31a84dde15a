import shutil

import numpy as np
import pytest
from PIL import Image

from showtell import ShowtellError, Vocabulary
from showtell.words.storage.learners import open_words
from showtell.words.storage.records import read_space
from tests.showtell.swatches import night, swatch, write_sheet, write_swatches


def answers(vocabulary, photos):
    return [(tagged.words, tagged.scores) for tagged in vocabulary.tag(photos)]


def words_of(vocabulary, photo):
    return next(vocabulary.tag(photo)).words


def counts(vocabulary):
    return {known.word: known.quality.examples for known in vocabulary.words() if known.quality}


def several(colour, count, side="left"):
    return [swatch(colour, side, seed) for seed in range(count)]


def test_taught_words_are_found_on_new_photos(words, photos):
    tagged = list(words.tag(photos.new))
    assert len(tagged) == 6
    for one in tagged:
        assert one.words == one.photo.name.split("-")[:2]
        assert one.scores["red"] + one.scores["green"] + one.scores["blue"] == pytest.approx(1)


def test_teaching_the_same_thing_twice_changes_not_a_byte(words, photos):
    before = words.path.read_bytes()
    assert not words.teach(photos.sheet).changed
    assert words.path.read_bytes() == before


def test_teaching_in_two_parts_needs_no_earlier_photo_and_equals_teaching_once(
    blank, words, photos, tmp_path, cache
):
    blank.teach(write_swatches(tmp_path / "first", [3, 4]))
    shutil.rmtree(tmp_path / "first")
    shutil.rmtree(cache)
    blank.teach(write_swatches(tmp_path / "second", [0, 1, 2]))
    assert answers(blank, photos.new) == answers(words, photos.new)


def test_a_new_label_replaces_the_old_one_and_is_then_suspected(words, photos):
    photo = photos.taught / "red-left-0.png"
    suspect = words.label(photo, "Green").suspects[0]
    assert (suspect.photo, suspect.label, suspect.likelier) == (str(photo), "green", "red")
    assert counts(words) == {"blue": 10, "green": 11, "red": 9, "left": 15, "right": 15}


def test_three_photos_a_word_work_with_a_warning(blank, capsys):
    blank.teach({"red": several("red", 3), "blue": several("blue", 3)}, family="colour")
    assert "rough from under 10 photos a word: blue (3), red (3)" in capsys.readouterr().err
    assert words_of(blank, swatch("blue", "left", 50)) == ["blue"]


def test_a_rare_word_is_still_found(blank):
    blank.teach({"red": several("red", 60), "blue": several("blue", 3)})
    assert all(words_of(blank, swatch("blue", "left", seed)) == ["blue"] for seed in range(70, 75))


def test_an_empty_cell_is_unlabelled(blank, photos, tmp_path):
    rows = [["image", "colour", "side"]]
    for path in sorted(photos.taught.glob("*.png")):
        colour, side, seed = path.stem.split("-")
        rows.append([path, colour, ""] if int(seed) < 2 else [path, "", side])
    blank.teach(write_sheet(tmp_path / "partly.csv", rows))
    assert counts(blank) == {"blue": 4, "green": 4, "red": 4, "left": 9, "right": 9}


def test_one_word_without_counter_examples_is_refused_and_leaves_no_file(blank):
    with pytest.raises(ShowtellError, match=r"'red' .* one word needs counter-examples"):
        blank.teach({"red": several("red", 5)})
    assert not blank.path.exists()
    blank.teach({"red": several("red", 5)}, none=several("green", 5))
    assert words_of(blank, swatch("red", "left", 50)) == ["red"]
    assert words_of(blank, swatch("green", "left", 50)) == []


def test_a_word_waits_until_it_has_three_photos(blank, capsys):
    blank.teach({"red": several("red", 4), "green": several("green", 4)}, family="colour")
    for seed in range(3):
        assert "blue" not in counts(blank)
        blank.label(swatch("blue", "left", seed), "blue" if seed else "colour=blue")
    assert "'blue' is not learned: a word needs 3 photos, and it has 2" in capsys.readouterr().err
    assert words_of(blank, swatch("blue", "left", 50)) == ["blue"]


@pytest.mark.parametrize(
    ("said", "message"),
    [
        (["gren"], "Did you mean 'green'"),
        (["red", "blue"], "one label for 'colour'"),
        (["not red"], "Say which colour"),
    ],
)
def test_label_never_guesses(words, said, message):
    before = words.path.read_bytes()
    with pytest.raises(ShowtellError, match=message):
        words.label(swatch("red", "left", 50), *said)
    assert words.path.read_bytes() == before


def test_a_label_can_be_taken_away(words, photos):
    words.label(photos.taught / "red-left-0.png", "colour=")
    assert (counts(words)["red"], counts(words)["left"]) == (9, 15)


def test_a_folder_of_known_words_joins_their_family(words, tmp_path):
    (tmp_path / "more" / "Red").mkdir(parents=True)
    swatch("red", "left", 50).save(tmp_path / "more" / "Red" / "a.png")
    words.teach(tmp_path / "more")
    assert counts(words)["red"] == 11


def test_a_column_named_for_another_family_does_not_relabel_a_known_one(words, photos, tmp_path):
    before = counts(words)
    rows = [[path, "red"] for path in photos.taught.glob("blue-*.png")]
    rows += [[path, "green"] for path in photos.taught.glob("red-*.png")]
    words.teach(write_sheet(tmp_path / "back.csv", [["image", "background"], *rows]))
    assert counts(words) == before | {"background:red": 10, "background:green": 10}


@pytest.mark.parametrize("header", ["label", "color"])
def test_a_column_that_names_no_other_family_joins_its_words_and_says_so(
    words, tmp_path, capsys, header
):
    swatch("red", "left", 50).save(tmp_path / "a.png")
    words.teach(write_sheet(tmp_path / "more.csv", [["image", header], ["a.png", "red"]]))
    assert counts(words)["red"] == 11
    assert f"'{header}' is read as more of 'colour'" in capsys.readouterr().err


def test_a_cell_of_tags_replaces_all_of_the_photos_tags(blank, photos, tmp_path):
    paths = sorted(photos.taught.glob("*.png"))
    rows = [["image", "tags"], *([path, "; ".join(path.stem.split("-")[:2])] for path in paths)]
    blank.teach(write_sheet(tmp_path / "tags.csv", rows))
    assert set(words_of(blank, swatch("green", "right", 50))) == {"green", "right"}
    blank.teach(write_sheet(tmp_path / "fix.csv", [rows[0], [paths[0], "left"]]))
    assert (counts(blank)["blue"], counts(blank)["left"]) == (9, 15)


def test_one_photo_with_two_labels_is_named_and_left_out(words, tmp_path):
    swatch("red", "left", 50).save(tmp_path / "a.png")
    shutil.copy(tmp_path / "a.png", tmp_path / "b.png")
    rows = [["image", "colour"], ["a.png", "red"], ["b.png", "blue"]]
    (message,) = words.teach(write_sheet(tmp_path / "both.csv", rows)).skipped
    assert "'red' (row 2) and 'blue' (row 3)" in message
    assert counts(words)["red"] == counts(words)["blue"] == 10


def test_a_second_subject_leaves_the_first_as_it_was(words, photos):
    words.define("cool means not red")
    before = answers(words, photos.new)
    words.teach(photos.nights)
    for (old_words, old), (new_words, new) in zip(before, answers(words, photos.new), strict=True):
        assert new_words == old_words
        assert {word: new[word] for word in old} == old
    assert words_of(words, night("top", 50)) == ["top"]


def test_strictness_moves_the_gate_without_any_photos(words):
    stranger = night("top", 0)
    assert next(words.tag(stranger)).unfamiliar
    words.teach(strictness=0, family="side")
    assert len(words_of(words, stranger)) == 1
    with pytest.raises(ShowtellError, match="from 0 to 1"):
        words.teach(strictness=2)


def test_none_of_these_photos_shut_out_their_like(words):
    def faded(seed):
        return Image.blend(swatch("red", "left", seed), Image.new("RGB", (16, 16), "white"), 0.2)

    assert words_of(words, faded(50)) == ["red", "left"]
    words.teach(none=[faded(seed) for seed in range(3)])
    assert next(words.tag(faded(50))).unfamiliar
    assert words_of(words, swatch("red", "left", 50)) == ["red", "left"]


def test_another_learner_refits_from_the_file_alone(words):
    words.teach(learner="ridge", learner_settings={"alpha": "10"}, family="colour")
    assert [known.learner for known in words.words()] == ["ridge"] * 3 + ["lda-text"] * 2
    assert words_of(words, swatch("blue", "right", 50)) == ["blue", "right"]


def test_a_learner_whose_words_share_a_state_keeps_both_subjects(blank, photos):
    blank.teach(photos.sheet, learner="centroids")
    blank.teach(photos.nights, learner="centroids")
    assert blank.check(photos.new / "labels.csv").all == blank.check(photos.nights).all == 1
    assert not blank.teach(photos.nights).changed


def test_a_first_teach_takes_the_perceivers_own_size_and_the_fit_that_works(blank, words):
    def plain(width, height, seed):
        noise = np.random.default_rng([seed, width]).integers(0, 60, (height, width, 3))
        return noise.astype(np.uint8)

    tall, wide = ([plain(*size, seed) for seed in range(10)] for size in ((8, 16), (16, 8)))
    blank.teach({"tall": tall, "wide": wide})
    for vocabulary, fit in ((blank, "pad"), (words, "squash")):
        with open_words(vocabulary.path) as memory:
            assert read_space(memory).space == {"size": 4, "fit": fit}


def test_paths_images_pixels_and_features_give_the_same_answers(words, photos):
    path = photos.new / "red-left-100.png"
    features = words.embed(path).features
    with Image.open(path) as image:
        forms = [str(path), image, np.asarray(image), features, features[0].astype(float)]
        assert answers(words, forms) == answers(words, path) * 5
    with pytest.raises(ShowtellError, match="length 48, not 5"):
        words_of(words, np.ones(5))
    assert "NaN" in next(words.tag(np.full(48, np.nan))).error


def test_features_can_be_taught(words, photos, tmp_path):
    groups = {c: words.embed(sorted(photos.taught.glob(f"{c}*"))).features for c in ("red", "blue")}
    other = Vocabulary(tmp_path / "features.words", perceiver="thumbnail")
    other.teach(groups)
    assert words_of(other, photos.new / "blue-left-100.png") == ["blue"]


def test_a_no_is_of_the_subject_but_a_none_of_these_is_not(blank):
    groups = {"red": several("red", 4), "not red": several("green", 4)}
    blank.teach(groups, none=[night("top", seed) for seed in range(3)])
    green, dark = blank.tag([swatch("green", "left", 50), night("top", 50)])
    assert (green.words, green.unfamiliar) == ([], False)
    assert (dark.words, dark.unfamiliar) == ([], True)


@pytest.mark.parametrize(
    ("family", "settings", "length"),
    [
        ("colour", {}, 64),
        ("side", {}, 64),
        ("colour", {"layers": ""}, 16),
        ("colour", {"depth": 2}, 16),
    ],
)
def test_a_middle_layer_is_added_unless_the_user_or_the_model_rules_it_out(
    photos, tmp_path, family, settings, length
):
    words = Vocabulary(tmp_path / "a.words", perceiver="layered", perceiver_settings=settings)
    words.teach(photos.sheet, family=family)
    assert Vocabulary(words.path).embed(photos.new).features.shape == (6, length)
