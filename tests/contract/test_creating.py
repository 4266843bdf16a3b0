"""Settings that `create` cannot apply."""

import esir


def test_shards_that_have_no_effect_are_reported(places, caplog):
    location = places.new()
    esir.create(location, shards=2)
    assert ("shards=2 had no effect" in caplog.text) == places.embedded
    esir.create(location, shards=3, exist_ok=True)
    assert "shards=3 had no effect" in caplog.text
