import pickle

import proftune
import pytest


def test_settings_reach_the_real_library(image):
    settings = proftune.Settings(
        rdcc_nbytes="24MiB", rdcc_w0=0.5, max_size=64 << 20, decr_mode="off", sieve_buf_size=4096
    )
    with settings.open("data.h5") as file:
        access, cache = file.id.get_access_plist(), file.id.get_mdc_config()
        assert access.get_cache()[2:] == (24 << 20, 0.5) and access.get_sieve_buf_size() == 4096
        assert (cache.max_size, cache.decr_mode) == (64 << 20, 0)
        assert (settings.open_dataset(file, "image")[3] == image[3]).all()


def test_sections_survive_a_file_and_a_pickle(image):
    proftune.Settings.from_toml('[files."*.h5"]\nrdcc_nbytes = "3MiB"\n[datasets.image]\nrdcc_nbytes = "5MiB"').save(
        "s.toml"
    )
    settings = pickle.loads(pickle.dumps(proftune.Settings.load("s.toml")))
    with settings.open("data.h5") as file:
        assert file.id.get_access_plist().get_cache()[2] == 3 << 20
        assert settings.open_dataset(file, "image").id.get_access_plist().get_chunk_cache()[1] == 5 << 20
    with open("data.h5", "rb") as stream, proftune.Settings(settings, rdcc_w0=0.5).open(stream) as file:
        assert settings.open_dataset(file["/"], "image").id.get_access_plist().get_chunk_cache()[1:] == (5 << 20, 0.5)
    assert proftune.Settings({"rdcc_nbytes": "1KiB"}, rdcc_nslots=7) == {"rdcc_nbytes": 1024, "rdcc_nslots": 7}


def test_a_pattern_stays_text(image):
    settings = proftune.Settings.from_toml("""[files.'"): raise SystemExit #\\']\nrdcc_nbytes = 77""")
    with settings.open("data.h5") as file:
        assert file.id.get_access_plist().get_cache()[2] != 77


def test_what_h5py_cannot_set_is_named(image):
    with pytest.warns(UserWarning, match="cannot set accelerate"):
        proftune.Settings(accelerate=True).open("data.h5").close()


@pytest.mark.parametrize("values", [{"max_sise": 1}, {"max_size": "1TiB"}, {"rdcc_w0": "much"}])
def test_bad_settings(values):
    with pytest.raises(proftune.ArgumentError, match=next(iter(values))):
        proftune.Settings(**values)
