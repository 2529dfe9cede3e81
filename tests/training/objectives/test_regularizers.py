import torch
from skimage import data

from mogao.training.objectives import regularizers


def test_a_sky_is_calm_up_to_its_subject_and_grass_is_not():
    torch.manual_seed(0)
    photo = torch.linspace(0.5, 0.8, 256).view(1, 1, 256, 1).repeat(1, 3, 1, 256)
    photo += 0.004 * torch.randn_like(photo)
    photo[..., 160:, :] = 0.2 + 0.3 * torch.rand(1, 1, 96, 256)
    calm = regularizers.calm(photo)[0, 0]
    assert calm[:18].min() > 0.9
    assert calm[21:].max() < 0.05


def test_a_face_is_found_and_a_flag_is_not():
    face = regularizers.face(torch.from_numpy(data.astronaut()).permute(2, 0, 1)[None] / 255)[0, 0]
    assert face[12:18, 25:31].min() > 0.8
    assert face[2:10, :3].max() < 0.05


def test_a_few_loud_marks_cost_more_than_a_grain_of_their_power_and_a_wash_costs_nothing():
    torch.manual_seed(0)
    grain = torch.randn(1, 1, 128, 128).sign() * 0.01
    loud = 10 * grain * (torch.rand_like(grain) < 0.01)
    assert regularizers.marks(loud).mean() > 3 * regularizers.marks(grain).mean()
    assert regularizers.marks(torch.full_like(grain, 0.2)).max() < 1e-9


def test_a_frame_and_a_lattice_are_unsteady_and_a_filter_is_not():
    torch.manual_seed(0)
    photo, shift = torch.rand(1, 4, 96, 96), (41, 51)
    lattice = (torch.arange(96) % 2).float()

    def of(draw):
        return float(regularizers.unsteadiness(draw(photo), draw(photo.roll(shift, (2, 3))), shift))

    assert of(torch.square) == 0
    assert of(lambda x: x * regularizers.inside(x, 2)) > 0.02
    assert of(lambda x: x + 0.1 * lattice) > 0.02
