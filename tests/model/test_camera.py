import numpy as np
import pytest
import torch

from glowhdr.networks.camera import RandomCamera, expose, inverse_response, response


@pytest.mark.parametrize(("beta", "gamma"), [(0.6, 0.9), (0.3, 1.2), (0.9, 0.6)])
def test_the_response_is_the_papers_formula_and_its_inverse_undoes_it(beta, gamma):
    x = np.geomspace(1e-4, 1, 200)
    shot = response(torch.tensor(x), beta, gamma)
    np.testing.assert_allclose(shot, (1 + beta) * x**gamma / (beta + x**gamma), rtol=1e-12)
    np.testing.assert_allclose(inverse_response(shot, beta, gamma), x, rtol=1e-9)


def test_the_mean_camera_gives_a_value_worked_out_by_hand():
    # 0.5^0.9 = 0.535887, and 1.6 * 0.535887 / 1.135887 = 0.754845
    assert response(torch.tensor(0.5)).item() == pytest.approx(0.754845, abs=1e-5)


def test_everything_above_one_clips_and_gradients_stay_finite():
    stops = torch.tensor([-500.0, -1, 0, 3, 500], requires_grad=True)
    shot = expose(stops)
    shot.sum().backward()
    assert shot[2:].tolist() == pytest.approx([1, 1, 1])
    assert stops.grad.isfinite().all()


@pytest.mark.parametrize("variance", [0.25, 1, 5])
def test_exposure_is_two_to_the_half_of_a_normal_draw(variance):
    camera = RandomCamera(variance, random_response=False)
    shots = camera.shoot(torch.full((20_000, 1, 1, 1), -8.0), torch.Generator().manual_seed(0))
    e = 2 * (inverse_response(shots).log2() + 8)
    assert e.mean().item() == pytest.approx(0, abs=0.05)
    assert e.var().item() == pytest.approx(variance, rel=0.05)


def test_random_responses_have_the_papers_spread():
    stops = torch.tensor([-2.0, -4.0]).expand(20_000, 1, 1, 2)
    shots = RandomCamera(0).shoot(stops, torch.Generator().manual_seed(0)).double()
    # 1 / shot - 1 = beta / (1 + beta) * (x^-gamma - 1), which two values of x solve.
    near, far = (1 / shots - 1).view(-1, 2).T
    gamma = (far / near - 1).log2() / 2
    beta = near / (4**gamma - 1 - near)
    found = torch.stack([beta.mean(), beta.std(), gamma.mean(), gamma.std()]).tolist()
    assert found == pytest.approx([0.6, 0.1, 0.9, 0.1], abs=0.005)
