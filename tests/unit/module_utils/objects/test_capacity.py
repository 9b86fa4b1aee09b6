import pytest
from kubernetes.utils.quantity import parse_quantity

from plugins.module_utils._objects.capacity import quantity


@pytest.mark.parametrize(
    "text", ["2", "0.5", "250m", "100u", "7n", "3k", "1M", "2G", "1T", "1E", "1e3", "12E2", "1.5Gi", "64Ki", "3Ti"]
)
def test_quantities_are_read_as_the_python_client_reads_them(text):
    assert quantity(text) == pytest.approx(float(parse_quantity(text)))


@pytest.mark.parametrize("text", ["1e400", "9999Ei", "-1", "nan", "", "1iK", "many"])
def test_an_absurd_quantity_is_nothing(text):
    assert quantity(text) == 0
