"""What stands behind the studio's page."""

import json
import os
import signal
import sys

import httpx
import pytest

from showtell import Vocabulary
from showtell.studio.app import STATIC
from tests.showtell.hosts import in_process, until
from tests.showtell.swatches import swatch


def label(api, photos, word, family="colour", **more):
    labels = [{"photos": photos, "family": family, "word": word}]
    return api.post("label", json={"labels": labels, **more})


def test_the_studio_gives_the_words_and_scores_of_tag(start, folder, taught, showtell):
    taught.define("lucky means red and not left")
    studio = start(folder)
    lines = map(json.loads, showtell("tag", taught.path, folder, "--format", "jsonl").lines)
    for line, tile in zip(lines, studio.tiles().values(), strict=True):
        assert (tile["words"], tile["error"]) == (line.get("words", []), line.get("error"))
        scores = studio.api.get(f"photos/{tile['id']}").json()["scores"]
        assert scores == pytest.approx(line.get("scores", {}), abs=1e-4)


def test_photos_between_two_words_are_unsure_until_they_are_labelled(start, folder):
    studio = start(folder)
    studio.api.post(
        "tell", json={"words": ["red", "dark red", "green", "blue"], "family": "colour"}
    )
    reds = {tile["id"] for name, tile in studio.tiles().items() if name.startswith("red")}
    green = studio.tiles()["green-left-0.png"]["id"]
    unsure = set(studio.api.get("photos?show=unsure").json()["ids"])
    assert (reds <= unsure, green in unsure) == (True, False)
    label(studio.api, [min(reds)], "red")
    assert min(reds) not in studio.api.get("photos?show=unsure").json()["ids"]


def test_the_queue_guesses_none_for_a_photo_of_something_else(start, folder, taught):
    queue = start(folder).api.get("queue?family=colour").json()
    guesses = {tile["name"]: tile["guesses"]["colour"][0]["word"] for tile in queue}
    assert (guesses["night.png"], guesses["red-left-3.png"]) == (None, "red")


def test_a_label_that_another_follows_is_saved_without_the_state(start, folder, taught):
    studio = start(folder)
    changed = label(studio.api, [3], "red", more=True).json()
    assert (changed["state"], len(taught.photos("red"))) == (None, 7)
    assert changed["version"] == studio.settled()["version"] > 0


def test_only_the_pages_own_files_come_without_the_token(start, folder):
    studio = start(folder)
    paths = studio.api.get(f"{studio.root}/openapi.json").json()["paths"]
    with httpx.Client(base_url=studio.root, trust_env=False) as stranger:
        for path, methods in {**paths, "/": ["get"], "/openapi.json": ["get"]}.items():
            for method in methods:
                assert stranger.request(method, path.format(id=0, number=0)).status_code == 401
        for path in STATIC.glob("s*"):
            assert stranger.get(f"/static/{path.name}").content == path.read_bytes()
    for headers in ({"Host": "other.example"}, {"Origin": "http://other.example"}):
        assert studio.api.post("undo", headers=headers).status_code == 403


def test_photos_come_only_from_the_given_folders(start, folder, tmp_path):
    swatch("red", "left", 50).save(private := tmp_path / "private.png")
    (folder / "link.png").symlink_to(private)
    (folder / "up").symlink_to(tmp_path)
    (folder / "twin.png").symlink_to(folder / "night.png")
    studio = start(folder)
    tiles = studio.tiles()
    assert ("twin.png" in tiles, "link.png" in tiles, "private.png" in tiles) == (
        True,
        False,
        False,
    )
    assert "Left out 2" in studio.settled()["notices"][0]
    image = f"photos/{tiles['night.png']['id']}/image"
    assert studio.api.get(image).headers["Content-Type"] == "image/jpeg"
    (folder / "night.png").unlink()
    (folder / "night.png").symlink_to(private)
    assert studio.api.get(image).content == b""
    assert studio.api.get(f"photos/{len(tiles)}/image").status_code == 404


def test_an_added_photo_stays_in_its_folder_and_overwrites_none(start, folder, tmp_path):
    contents = [(folder / f"red-left-{n}.png").read_bytes() for n in (0, 1, 0)]
    files = [("files", ("../../a.png", content)) for content in contents]
    assert start().api.post("photos", files=files).json()["photos"] == [0, 1]
    assert {path.read_bytes() for path in (tmp_path / "my-added").iterdir()} == set(contents)
    assert start().settled()["counts"]["added"] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_whose_name_is_not_text_is_shown_and_labelled(start, folder, taught):
    swatch("red", "left", 50).save(folder / os.fsdecode(b"caf\xe9.png"))
    studio = start(folder)
    tile = studio.tiles()["caf\\udce9.png"]
    assert "caf" in label(studio.api, [tile["id"]], "red").json()["state"]["undo"]


def test_a_label_goes_to_what_a_file_holds_now(start, folder, taught):
    studio = start(folder)
    swatch("green", "left", 50).save(folder / "red-left-3.png")
    label(studio.api, [studio.tiles()["red-left-3.png"]["id"]], "green")
    tile = studio.tiles()["red-left-3.png"]
    assert (tile["labels"], tile["words"]) == ({"colour": "green"}, ["green", "left"])


def test_accepted_guesses_do_not_replace_a_label(start, folder, taught):
    studio = start(folder)
    names = ("red-left-0.png", "red-left-3.png")
    label(studio.api, [studio.tiles()[name]["id"] for name in names], "blue", keep=True)
    assert [studio.tiles()[name]["labels"]["colour"] for name in names] == ["red", "blue"]


def test_a_word_that_stands_alone_is_labelled_yes_and_no(start, folder, taught):
    reds, blues = ([*folder.glob(f"{colour}-*-[012].png")] for colour in ("red", "blue"))
    taught.label({"warm=yes": reds, "warm=no": blues})
    studio = start(folder)
    for name, word in {"red-left-3.png": "warm", "blue-left-3.png": None}.items():
        label(studio.api, [studio.tiles()[name]["id"]], word, "warm")
    assert taught.families()["warm"].counts == {"warm": 7, "": 7}
    cells = studio.api.get("check?family=warm").json()["cells"]
    assert {(c["label"], c["answer"], c["count"]) for c in cells} == {
        ("warm", "warm", 7),
        (None, None, 7),
    }


def test_new_photos_are_found_but_not_the_studios_own_copies(start, folder, taught, tmp_path):
    studio = start(tmp_path)
    made = [studio.api.post("exports", json={"kind": "folders"}).json()["path"] for _ in range(2)]
    assert made == [str(tmp_path / "my-exports" / name) for name in ("sorted", "sorted-2")]
    swatch("red", "left", 50).save(folder / "later.png")
    studio.api.post("rescan")
    assert until(studio.settled)["photos"] == 27


def test_told_words_learn_from_the_studios_photos_also_after_an_undo(start, folder, tmp_path):
    studio = start(folder)
    for route in ("tell", "undo", "tell"):
        studio.api.post(route, json={"words": ["red", "green"]}).raise_for_status()
    assert not Vocabulary(tmp_path / "my.words").teach(library=folder).changed


def test_a_rescan_notices_a_photo_that_was_edited(start, folder, taught):
    studio = start(folder)
    swatch("green", "left", 50).save(folder / "blue-left-3.png")
    studio.api.post("rescan")
    until(lambda: studio.tiles()["blue-left-3.png"]["words"] == ["green", "left"])


def test_the_library_follows_a_file_that_a_command_began_in_another_space(start, folder, tmp_path):
    studio = start(folder, perceiver="thumbnail")
    other = Vocabulary(tmp_path / "my.words", perceiver="thumbnail", perceiver_settings={"size": 2})
    other.teach(folder / "labels.csv")
    until(studio.settled)
    assert studio.tiles()["red-left-3.png"]["words"] == ["red", "left"]


def test_mistakes_at_the_start_are_named(showtell, folder, tmp_path):
    for arguments, message in [
        ((folder,), "Name a words file first"),
        ((tmp_path / "my.words", tmp_path / "absent"), "no photo or folder"),
        ((folder / "night.png", folder), "night.png"),
    ]:
        ran = showtell("studio", *arguments, "--no-browser", "--port", 0)
        assert (ran.code > 0, ran.out, message in ran.err) == (True, "", True), ran.err


def test_a_saved_label_outlives_a_kill_and_each_start_has_its_own_token(folder, taught):
    addresses = set()
    for photo, stop in ((3, signal.SIGKILL), (7, signal.SIGINT)):
        with in_process("studio", taught.path, folder, "--no-browser") as (process, address):
            root, token = address.split("/?token=")
            addresses.add(token)
            with httpx.Client(
                base_url=f"{root}/api", params={"token": token}, trust_env=False
            ) as api:
                until(lambda: api.get("state").json()["photos"])
                label(api, [photo], "blue").raise_for_status()
            process.send_signal(stop)
            assert process.wait(30) == (0 if stop == signal.SIGINT else -stop)
    assert (len(addresses), len(taught.photos("blue"))) == (2, 8)
