"""Pictures, sounds, and the search on the fit."""

import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

from deap_geaf import GEAFRegressor, load
from deap_geaf.activations import PRESETS, Dataset, Evaluator, Genome, Network, Settings, search
from deap_geaf.activations.operators import individual_of
from deap_geaf.activations.portfolio import portfolio
from deap_geaf.activations.problem import Loss, Problem, Replicates
from deap_geaf.activations.trainers.native.trainer import train
from deap_geaf.data import load_table, read_signal
from deap_geaf.errors import InputError
from deap_geaf.expressions import parse
from tests.helpers import report, store

SIGNAL = PRESETS["signal"]
QUICK = SIGNAL.changed(max_parameters=500, epochs=120, generations=1, finalists=1)
v, u = np.indices((12, 20))
PIXELS = np.uint8(128 + 100 * np.dstack([np.sin(u), np.cos(u + v) / 2, np.sin(u * v / 20)]))
WAVE = np.sin(np.arange(400) / 3) / 2


@pytest.mark.parametrize(
    ("settings", "inputs"),
    [(SIGNAL, 2), (SIGNAL, 1), (Settings(optimiser="levenberg-marquardt"), 3)],
    ids=["pictures", "sounds", "simulators"],
)
def test_the_grammars_write_every_start(settings, inputs):
    settings = Evaluator(Dataset(np.arange(400)[:, None], WAVE), settings).settings
    genome = Genome(settings, (inputs, 1, inputs))
    for start in portfolio(genome):
        network = genome.decode(individual_of(start, genome))
        later = [parse(start.activation)] * (len(network.widths) - 1)
        assert [*network.activations] == [parse(start.first or start.activation), *later]
        assert bool(network.inputs) == (";" in start.inputs)
        assert all(value in getattr(settings, name) for name, value in start.choices.items())


def test_networks_are_as_wide_as_the_bound_allows():
    genome = Genome(SIGNAL.changed(max_parameters=2400), (2, 3, 2))
    for start in portfolio(genome):
        network = genome.decode(individual_of(start, genome))
        wider = network.with_width(network.widths[0] + 1)
        assert network.parameters(2, 3, 2) <= 2400 < wider.parameters(2, 3, 2)


def test_fixed_activations_get_no_input_neurons():
    assert Genome(SIGNAL.changed(activations="sin(x)"), (2, 3, 2)).input_grammar is None


def test_initial_scales_multiply_glorot_s_range_and_spread_the_biases():
    network = Network((parse("sin"),) * 2, (200, 100), epochs=0, initial_scales=(30, 0.5))
    problem = Problem(np.zeros((1, 40)), [0], Loss.SQUARED)
    layers = [layer[0] for layer in train(network, problem, Replicates(0, [0], [0])).weights]
    ranges = [(abs(own[:-1]).max(), abs(own[-1]).max()) for own in layers]
    first, later, last = (6 / 240) ** 0.5 * 30, (6 / 300) ** 0.5 / 2, (6 / 101) ** 0.5
    np.testing.assert_allclose(ranges, [(first, first * 3**0.5), (later, later), (last, 0)], 0.05)


def test_the_score_is_the_model_s_own_fit_and_no_baseline_is_better():
    Image.fromarray(PIXELS).save("a.png")
    table = load_table("a.png")
    result = search(Evaluator(Dataset(table.X, table.y), QUICK))

    def r2(model):
        return 1 - np.mean((model.predict(table.X) - table.y) ** 2) / table.y.var(ddof=0).mean()

    assert result.finalists[0].assessment.score == pytest.approx(r2(result.model), abs=1e-5)
    assert {*result.baselines} == {"SIREN", "FINER", "Gaussian", "Gabor"}
    assert r2(result.model) >= max(0.9, *map(r2, result.baselines.values()))
    assert {model.network.epochs for model in (result.model, *result.baselines.values())} == {120}


@pytest.mark.parametrize("given", [{"cv": 3}, {"groups": np.arange(400) // 10}])
def test_the_fit_takes_no_folds(given):
    model = GEAFRegressor(settings=QUICK, cv=given.get("cv"))
    with pytest.raises(InputError, match="holds out no rows"):
        model.fit(np.arange(400)[:, None], WAVE, groups=given.get("groups"))


def test_a_picture_reads_alike_however_it_was_saved():
    image, turned = Image.fromarray(PIXELS), Image.Exif()
    turned[274] = 6  # to be shown a quarter turn clockwise
    image.save("plain.bmp")
    image.convert("RGBA").save("opaque.PNG")
    image.rotate(90, expand=True).save("turned.png", exif=turned)
    image.convert("P", palette=Image.Palette.ADAPTIVE).save("palette.gif")
    for name in ("plain.bmp", "opaque.PNG", "turned.png"):
        assert (read_signal(name).pixels == PIXELS / 255).all()
    np.testing.assert_allclose(read_signal("palette.gif").pixels, PIXELS / 255, atol=0.05)
    Image.fromarray(PIXELS[..., 0]).save("grey.png")
    Image.fromarray(PIXELS[..., 0] * np.uint16(257)).save("deep.png")
    assert load_table("grey.png").y.equals(load_table("deep.png").y)
    Image.fromarray(PIXELS[..., [0, 1, 2, 0]]).save("veiled.png")
    assert [*load_table("veiled.png").y] == ["red", "green", "blue", "alpha"]


def test_a_sound_reads_alike_in_any_depth():
    wavfile.write("8.wav", 8000, np.uint8(128 + 128 * WAVE))
    wavfile.write("16.wav", 8000, np.int16(2**15 * WAVE))
    wavfile.write("float.wav", 8000, np.float32(WAVE))
    with wave.open("24.wav", "wb") as file:
        file.setparams((1, 3, 8000, 0, "NONE", ""))
        file.writeframes(np.int32(2**23 * WAVE).view(np.uint8).reshape(-1, 4)[:, :3].tobytes())
    for name in ("8", "16", "24", "float"):
        table = load_table(f"{name}.wav")
        np.testing.assert_allclose(table.y, WAVE, atol=0.01 if name == "8" else 1e-4)
        assert table.X.seconds[80] == 0.01


def test_a_bad_signal_is_refused_with_the_cause():
    Image.fromarray(PIXELS).save("whole.png")
    Image.fromarray(PIXELS).save(
        "film.gif", save_all=True, append_images=[Image.fromarray(~PIXELS)]
    )
    Path("cut.png").write_bytes(Path("whole.png").read_bytes()[:99])
    Path("text.wav").write_text("a,b")
    wavfile.write("empty.wav", 8000, np.int16([]))
    causes = {"cut.png": "readable", "text.wav": "readable", "film.gif": "frames"}
    for name, cause in (causes | {"empty.wav": "samples", "gone.jpg": "no such"}).items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            load_table(name)
    with pytest.raises(InputError, match="takes no target"):
        load_table("whole.png", "red")


def test_the_command_fits_a_picture_and_logs_it_beside_the_result():
    Image.fromarray(PIXELS).save("a.png")
    found = report("activations", "a.png", "--max-parameters", 200, "--generations", 0)
    errors = (np.asarray(Image.open(found["result"]), float) - PIXELS) / 255
    assert found["test"]["psnr"] == pytest.approx(-10 * np.log10(np.mean(errors**2)), abs=1)
    assert found["test"]["rmse"] <= found["baseline"]["rmse"]
    assert (found["selects_on"], found["n_rows"], len(found["baselines"])) == ("the fit", 240, 4)
    assert load(found["model"]).predict([[3, 5]])[0] == pytest.approx(PIXELS[5, 3] / 255, abs=0.1)
    logged = {artifact.path for artifact in store().list_artifacts(found["run_id"])}
    assert {"original.png", "result.png", "fit.png"} <= logged


def test_a_sound_is_written_as_it_is_read():
    wavfile.write("two.wav", 8000, np.int16(2**15 * np.c_[WAVE, -WAVE]))
    sound = read_signal("two.wav")
    sound.write("copy.wav", sound.channels)
    assert Path("copy.wav").read_bytes() == Path("two.wav").read_bytes()
