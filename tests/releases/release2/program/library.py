"""A program that uses what release 2 added, from Python.

Of words that it teaches afresh it reports only what no better default should change.
"""

import sqlite3
from pathlib import Path

import numpy as np
import own_plugins as own
from harness import raised, report
from sklearn.model_selection import cross_val_score

import benchmarks
import core
import core.boxes
import core.files
import core.testing
import exports
from core.images import read_image
from core.types import Device, Flags, Ints, Json, Row
from showtell import Classifier, ReadOptions, Vocabulary, search
from showtell_lib import definitions, sources
from showtell_lib.definitions import And, Compare, Is, Not, Or
from showtell_lib.features import FeatureCache

RED, GREEN = Path("new/red-plain-0.png"), Path("new/green-dotted-0.png")
QUIET: Json = {"progress": core.Progress()}
CPU: Device = "cpu"


def tagged(one):
    return [one.words, one.scores, one.unfamiliar, one.guesses, one.error]


def changing_words():
    words = Vocabulary("a.words", perceiver="own-points", **QUIET)
    told = words.tell("red", "green", "blue: as the sky is", family="hue", of="colour")
    read = ReadOptions(images="taught", columns=["dotted"], photo_column="image")
    words.teach("taught/labels.csv", read=read, recall={"dotted": 0.8})
    checked = words.check("new/labels.csv", read=ReadOptions(ignore="colour"))
    words.teach(precision={"dotted": 0.7}, threshold={"red": 0.4})
    renamed = words.rename(old="dotted", new="spotted")
    removed = words.unlabel("taught/red-dotted-0.png", "taught/red-dotted-1.png")
    steps = [words.undo(), words.redo(), words.undo()]
    history = words.history()
    return {
        "told": {w.word: [w.kind, w.family, w.description] for w in told.words},
        "checked": [checked.photos, list(checked.words)],
        "targets": {w.word: w.threshold and w.threshold.target for w in words.words()},
        "changes": [renamed, removed, steps, len(history.undo), history.redo],
        "photos": [[one.id, one.labels, one.box] for one in words.photos(word="spotted")][:2],
    }


def using_words():
    words = Vocabulary("tiles.words", **QUIET)
    snapshot, features = words.snapshot(), words.embed([RED, GREEN]).features
    copied = words.sort(photos=[RED, GREEN], folder="sorted", family="colour", link=False)
    sidecars = words.write_xmp(photos=[RED])
    tags = list(map(tagged, words.tag([RED, GREEN])))
    common = {"device": CPU, **QUIET}
    found = [
        search("green", "new", top=2, perceiver="own-points", perceiver_settings={}, **common),
        search(None, "new", like=RED, words="tiles.words", where="dotted", **common),
    ]
    words.forget("lucky tile")
    return {
        "tags": tags,
        "snapshot": list(map(tagged, snapshot.tag(features))),
        "written": [[list(map(str, w.files)), w.photos, w.skipped] for w in (copied, sidecars)],
        "found": [[[score, str(one.photo)] for score, one in f.matches] for f in found],
    }


def objects():
    words = Vocabulary("objects.words", **QUIET)
    Path("broken.png").write_text("notes")
    scene, broken = words.detect(photos=["new-scenes/1.png", "broken.png"], threshold=0.5)
    found = words.find("more red than blue", "new-scenes")
    checked = words.check("new-scenes/boxes.csv")
    return {
        "scene": [str(scene.photo), scene.size, scene.error, broken.error],
        "objects": [[o.box, o.words, o.score, o.objectness, o.scores] for o in scene.objects],
        "found": [found.reading, [[p, str(s.photo), len(s.objects)] for p, s in found.matches]],
        "checked": [checked.photos, checked.all, checked.words["red"].recall],
    }


def classifier():
    photos = sorted(Path("taught").glob("[rg]*-[012].png"))
    labels = [photo.name.partition("-")[0] for photo in photos]
    fitted = Classifier("ridge", perceiver="own-points").fit(photos, labels)
    rows = own.Points().perceive(photos)
    return {
        "predicted": [fitted.classes_, fitted.predict([RED, GREEN])],
        "likelier": fitted.predict_proba([RED, GREEN]).argmax(axis=1),
        "scores": cross_val_score(Classifier(learner_settings={"shrinkage": 0.5}), rows, labels),
    }


def plugins():
    job = benchmarks.Job(learner="own-names", task="own-tiles")
    result = benchmarks.run(job, **QUIET)
    named = Vocabulary("a.words", perceiver="own_plugins:Points", **QUIET)
    named.teach("taught/labels.csv", family="colour", learner="own-names")
    for check in core.testing.PERCEIVER_CHECKS:
        check(own.POINTS)
    [regions] = own.Windows().perceive_regions([Path("new-scenes/1.png")])
    columns = core.text_slice(own.Windows().embed_text(["red"]))
    features = FeatureCache(own.Points(), "own-points").perceive([RED])
    session = exports.open_session(Path("tiles.onnx"), device=CPU, threads=1)
    return {
        "result": [result.metrics, result.engine, result.predictions()],
        "named": [one.guesses for one in named.tag(RED)],
        "abilities": [
            [isinstance(plugin, ability) for plugin in (own.Points(), own.Windows(), own.Names())]
            for ability in (core.RegionPerceiver, core.Updater)
        ],
        "regions": [core.Regions.unpack(regions.pack()).size, regions.proposals(top=2)],
        "columns": [columns.start, columns.stop],
        "session": session.run(["scores"], {"features": features}),
        "machine": [exports.usable_cores() >= 1, isinstance(exports.gpu_present(), bool)],
        "pixels": read_image(RED)[0, 0],
        "weighted": core.evenly_weighted([np.array([1.0]), np.array([0.0, 0, 1])]),
        "suggested": "red" in str(core.unknown_name("word", "redd", ["red", "blue"])),
        "brief": core.first_line(ValueError("one\ntwo")),
    }


def boxes():
    true = np.float32([[0, 0, 10, 10], [20, 20, 30, 30]])
    found = np.float32([[1, 0, 11, 10], [0, 1, 10, 11], [40, 40, 50, 50], [20, 20, 30, 28]])
    scores = np.float32([0.9, 0.8, 0.7, 0.6])
    hits: Flags = core.boxes.match_boxes(found, true)
    kept: Ints = core.boxes.suppress_overlaps(found, scores, least=0.65)
    return {
        "limits": [core.boxes.SAME_OBJECT, core.boxes.MOST_BOXES],
        "overlaps": [core.boxes.overlaps(found, true), core.boxes.inside(found, true)],
        "marked": [hits, kept, core.boxes.average_precision(scores, hits, objects=2)],
    }


def files():
    def fail():
        with core.files.writing(Path("a.txt")):
            raise OSError("no room")

    core.files.write_whole(Path("a.txt"), b"abc")
    damage = sqlite3.DatabaseError("file is not a database")
    sheet = sources.read_source(Path("scenes/boxes.csv"), options=sources.ReadOptions(boxes="xyxy"))
    kind: sources.Kind = sheet.kinds["colour"]
    first = sheet.photos[0]
    return {
        "digest": core.files.file_digest(Path("a.txt")),
        "folder": core.files.cache_folder("own").name,
        "failures": [
            raised(core.ShowtellError, fail),
            core.files.is_damage(damage),
            isinstance(core.files.database_failure(Path("a.db"), damage), core.ShowtellError),
        ],
        "sheet": [isinstance(sheet, sources.Source), kind, len(sheet.photos), sources.NONE],
        "photo": [isinstance(first, sources.Photo), first.labels, first.box],
        "images": [path.name for path in sources.find_images(Path("new-scenes"))],
        "word": sources.as_word(" Dark Red ", "The word"),
    }


def sentences():
    lexicon = definitions.Lexicon(
        families={"colour": list(own.COLOURS)},
        words=["dotted"],
        attributes={"legs": definitions.Range(0, 8, whole=True)},
        definitions={"cool": Or((Is("green"), Is("blue"))), "calm": Not(Is("cool"))},
    )
    lucky = definitions.parse_definition("a lucky tile is red or green but not dotted", lexicon)
    query = definitions.parse_query("a cool thing", lexicon)
    count = definitions.parse_count_query("at least two red", lexicon)
    meaning: definitions.Expression = And((lucky.expression, Compare("legs", ">", 3)))
    chances = {"red": np.float32([0.5]), "green": np.float32([0.3]), "dotted": np.float32([0.1])}
    present = {word: chance > 0.4 for word, chance in chances.items()}
    row: Row = {"legs": 4}

    graph = core.Graph()
    names = {word: graph.constant(chance) for word, chance in chances.items()}
    graph.name(definitions.probability_to_onnx(graph, lucky.expression, lexicon, names), "chance")
    names = {word: graph.constant(flag) for word, flag in present.items()}
    graph.name(definitions.truth_to_onnx(graph, lucky.expression, lexicon, names), "holds")
    model = graph.model(inputs={}, outputs={"chance": (np.float32, [1]), "holds": (np.bool_, [1])})
    definitions.check_definition("calm", lexicon)
    return {
        "read": [[str(one), one.ignored] for one in (lucky, query, count)],
        "kinds": [
            isinstance(lucky, definitions.Definition),
            isinstance(query, definitions.Query),
            isinstance(count, definitions.CountQuery),
        ],
        "stored": [stored := definitions.to_json(meaning), str(definitions.from_json(stored))],
        "parts": [
            definitions.words_in(meaning),
            definitions.attributes_in(meaning),
            list(map(str, definitions.atoms_in(meaning))),
        ],
        "rewritten": [
            str(lexicon.expand(query.expression)),
            str(definitions.substituted(query.expression, Not)),
            str(definitions.gated(Not(Is("red")), {"red": "coloured"})),
        ],
        "order": [definitions.dependency_order(lexicon.definitions), lexicon.dependents("blue")],
        "reasoned": [
            definitions.satisfiable(definitions.NOTHING, lexicon),
            definitions.entails(meaning, definitions.ANYTHING, lexicon),
            definitions.entails(meaning, Is("red"), lexicon),
        ],
        "applied": [
            definitions.probability(lucky.expression, lexicon, chances),
            definitions.truth(meaning, lexicon, present, {"legs": np.array([row["legs"]])}),
            exports.open_session(model.SerializeToString()).run(None, {}),
        ],
        "mistake": raised(
            definitions.DefinitionError, lambda: definitions.parse_query("teal", lexicon)
        ),
    }


if __name__ == "__main__":
    report(changing_words, using_words, objects, classifier, plugins, boxes, files, sentences)
