import datasets
import numpy as np
import pytest
import soundfile

import chew_hub
from chew_hub.cli import main
from chew_hub.metrics.window_f1 import WindowF1
from chew_hub.models import EarContrastConfig, EarContrastFeatureExtractor
from chew_hub.tasks.chewing_side.bundled_recipe import BundledChewingSide
from chew_hub.tasks.chewing_side.paper_recipe import ChompRecipe
from chew_hub.training.folds import cross_validate, noise_robustness
from chew_hub.training.forest import ForestBaseline
from chew_hub.training.splits import leave_one_out
from chew_hub.training.windows import window_dataset
from tests.conftest import labels, side_takes
from tests.oe_writer import pcm, write_oe
from tests.plain_wearer import RATE, plain_chewing


@pytest.fixture(scope="module")
def simulated(cache_dir):
    options = {"foods": ["apple", "gum"], "conditions": ["quiet", "music"], "sensors": ["bone", "imu"]}
    return chew_hub.load_dataset(
        "simulated-earbuds", subjects=3, duration_s=6, cache_dir=cache_dir, **options
    )["train"]


def write_study(folder, people=3, seconds=14):
    rows = ["file,subject,label"]
    for person in range(people):
        for number, side in enumerate(["left", "right", None]):
            x = plain_chewing(10 * person + number, [(side, seconds)], advantage_db=10)[0]
            soundfile.write(folder / f"{person}-{number}.wav", x.T, RATE, "FLOAT")
            rows.append(f"{person}-{number}.wav,P{person},{side or 'other'}")
    (folder / "metadata.csv").write_text("\n".join(rows))
    return folder


def load(folder, cache_dir):
    return chew_hub.load_dataset("earbuds", data_dir=folder, cache_dir=cache_dir)["train"]


def test_a_row_gives_its_files_result_also_through_parquet(pipe, tmp_path, cache_dir):
    study = load(write_study(tmp_path, people=1), cache_dir)
    study.to_parquet(tmp_path / "rows.parquet")
    reopened = datasets.Dataset.from_parquet(str(tmp_path / "rows.parquet"), cache_dir=str(cache_dir))
    assert (
        pipe(reopened[0])
        == pipe(study.with_format("numpy")[0])
        == pipe(study)[0]
        == pipe(tmp_path / "0-0.wav")
    )
    np.testing.assert_array_equal(
        reopened[1]["streams"][0]["samples"], soundfile.read(tmp_path / "0-1.wav")[0].T
    )
    with pytest.raises(ValueError, match="upgrade chew_hub"):
        pipe(study[0] | {"format_version": 2})


def test_a_study_as_a_spreadsheet_saves_it_with_pairs_and_label_files(tmp_path, cache_dir, meal):
    write_oe(tmp_path / "left_1.oe", start_us=10**6, mic=pcm(meal[:2]))
    write_oe(tmp_path / "right_1.oe", start_us=3_500_000, mic=pcm(meal[2:]))
    (tmp_path / "left_1.txt").write_text("10.5\t10.5\tSwallow\n30\t40\tother\n40\t60\tRight\n")
    text = "Study\n\nFile;Second File;Subject;Label;Offset_s\n;;;;\nleft_1.oe;right_1.oe;007; LEFT ;2,5\n"
    (tmp_path / "metadata.csv").write_text(text)
    study = load(tmp_path, cache_dir)
    assert (study[0]["subject"], study[0]["alignment"]) == ("007", {"offset_s": 2.5, "method": "given"})
    windows = window_dataset(study, EarContrastFeatureExtractor(), EarContrastConfig())
    # Four windows touch the swallow's zone, 9.5 to 11.5 s, and one straddles each change of label.
    assert windows["labels"][:].tolist() == [0] * 25 + [2] * 9 + [1] * 19


def test_an_edited_study_is_read_again(tmp_path, cache_dir):
    assert load(write_study(tmp_path, people=1, seconds=3), cache_dir)[0]["label"] == "left"
    (tmp_path / "metadata.csv").write_text("file,subject,label\n0-0.wav,P0,right\n")
    assert load(tmp_path, cache_dir)[0]["label"] == "right"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\n0-0.wav,left", "line 2 has no subject"),
        ("file,subject\n0-0.wav,a\ngone.wav,b", "line 3.*gone.wav"),
        ("name\nx", "no column named 'file'"),
    ],
)
def test_a_bad_study_names_the_line(tmp_path, cache_dir, text, message):
    (write_study(tmp_path, people=1, seconds=3) / "metadata.csv").write_text(text)
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        load(tmp_path, cache_dir)


def test_the_papers_model_learns_sides_from_a_users_study(tmp_path, cache_dir):
    recipe = ChompRecipe(["mic"], single_epochs=8, batch_size=8)
    model, extractor = recipe.train(load(write_study(tmp_path, people=4), cache_dir))
    pipe = chew_hub.pipeline("chewing-side", model=model, feature_extractor=extractor)
    x = plain_chewing(99, [("left", 20), (None, 20), ("right", 20)], advantage_db=10)[0]
    result = pipe(x, sampling_rate=RATE)
    assert np.mean(labels(result) == np.repeat(["left", "other", "right"], 20)[:59]) > 0.8
    assert result["summary"]["sides_withheld"] is None
    assert "balanced" in result["summary"]["notes"][0]

    mine = pipe.calibrate(side_takes(advantage_db=10), sampling_rate=RATE)
    one_sided = plain_chewing(1, [("left", 40)], advantage_db=10)[0]
    assert mine(one_sided, sampling_rate=RATE)["summary"]["left_share"] > 0.95
    one_sided[2:] = 0
    assert not set(labels(mine(one_sided, sampling_rate=RATE))) & {"left", "right", "missing"}


def test_the_fusion_schedule_is_seeded_and_simulated_sides_stay_withheld(simulated):
    (model, extractor), (again, _) = (
        ChompRecipe(("bone", "imu"), 1, 1, 1).train(simulated) for _ in range(2)
    )
    assert all(value.equal(again.state_dict()[name]) for name, value in model.state_dict().items())
    result = chew_hub.pipeline("chewing-side", model=model, feature_extractor=extractor)(simulated[0])
    assert result["model"]["trained_on"] == "simulated earbud recordings of 3 wearers"
    assert "real people" in result["summary"]["sides_withheld"]


def test_the_train_command_saves_a_checkpoint_and_overwrites_none(tmp_path, capsys):
    command = ["train", "chewing-side", str(write_study(tmp_path, seconds=4)), "--out", str(tmp_path / "out")]
    assert main([*command, "--set", "sensors=mic", "--set", "single_epochs=1"]) == 0
    assert chew_hub.pipeline("chewing-side", model=tmp_path / "out").model.config.sensors == ["mic"]
    assert main(command) == 1
    assert "already exists" in capsys.readouterr().err


def test_the_bundled_recipe_runs(data):
    model, _ = BundledChewingSide(str(data / "open"), wearers=2, epochs=1).train()
    assert model.calibration.anchor_embedding.any()
    assert (model.calibration.take_covariance.diagonal(dim1=1, dim2=2) > 0).all()


@pytest.mark.parametrize("by", ["subject", "food"])
def test_folds_test_everything_once_and_never_on_what_they_trained(simulated, by):
    tested = []
    for name, train, test in leave_one_out(simulated, by):
        assert name not in train[by][:]
        assert not set(train["id"]) & set(test["id"])
        tested += test["id"][:]
    assert sorted(tested) == sorted(simulated["id"])


def test_the_noise_experiment_adds_each_condition_to_the_quiet_study(simulated):
    scores = noise_robustness(simulated, ForestBaseline(["bone"]))
    tested = {
        name: sum(sum(row.values()) for row in s["folds"]["wearer-0"]["confusion"].values())
        for name, s in scores.items()
    }
    assert tested == {"quiet": 12 * 5, "music": 18 * 5}
    assert scores["quiet"]["folds"]["wearer-0"]["f1"]["other"] > 0.7


def test_labels_that_depend_only_on_the_person_score_no_better_than_chance(simulated):
    by_person = {"wearer-0": "left", "wearer-1": "right", "wearer-2": "other"}
    study = simulated.map(
        lambda subject: {"label": by_person[subject], "intervals": []},
        input_columns="subject",
        features=simulated.features,
    )
    assert cross_validate(study, ForestBaseline(["imu"]))["q3"] <= 1 / 3


def test_an_unclear_window_is_a_miss():
    score = WindowF1().compute(
        references=["left", "left", "right", "right"], predictions=["left", "chewing", "right", "right"]
    )
    assert score["macro_f1"] == pytest.approx((2 / 3 + 1) / 2)
    assert score["confusion"]["left"] == {"left": 1, "right": 0, "chewing": 1}
