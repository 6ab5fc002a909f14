import pytest
from models import tiny_models
from test_construct_search import Ticks

from exactca.construct.search import ArraySearch
from exactca.legal.analysis import analysed


@pytest.mark.parametrize("model", tiny_models(seed=1, count=120))
def test_tiny_models_reach_the_minimum(model):
    search = ArraySearch(analysed(model.problem))
    assert model.accepts(search.begin(Ticks()).restored(model.problem).cells.tolist())
    array = search.reach(model.minimum, Ticks(300))
    assert model.accepts(array.restored(model.problem).cells.tolist())
