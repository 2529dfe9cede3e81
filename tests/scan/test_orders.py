import pytest
import torch

from mogao import selective_scan
from mogao.scan.orders import raster


@pytest.mark.parametrize(("height", "width"), [(1, 1), (1, 4), (3, 5)])
def test_rasters_read_the_grid_by_rows_or_columns_either_way(height, width):
    grid = torch.arange(height * width).view(height, width)
    for columns, path in [(False, grid.flatten()), (True, grid.T.flatten())]:
        assert torch.equal(raster(height, width, columns), path)
        assert torch.equal(raster(height, width, columns, reverse=True), path.flip(0))


def test_an_order_made_while_painting_serves_for_training():
    with torch.inference_mode():
        raster(7, 3)
    u = torch.ones(1, 21, 1, requires_grad=True)
    y, _ = selective_scan(u, u, -torch.ones(1, 1), u, u, order=raster(7, 3))
    assert torch.autograd.grad(y.sum(), u)[0].gt(0).all()
