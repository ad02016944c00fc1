import numpy as np
import pytest

from aebook.data.image_anomalies import make_corrupted_images_by_kind


def test_make_image_anomalies_transforms_single_pixel():
    images = np.zeros((2, 5, 5))
    images[0, 1, 1] = 0.9
    images_by_corruption = {
        corruption_name: x.reshape(2, 5, 5)
        for corruption_name, x in make_corrupted_images_by_kind(images.reshape(2, 25)).items()
    }
    assert images_by_corruption["negative"] + images == pytest.approx(1)
    assert np.argwhere(images_by_corruption["upside down"]).tolist() == [[0, 3, 1]]
    assert images_by_corruption["blurred"][0, :3, :3] == pytest.approx(0.1)
    assert images_by_corruption["blurred"].sum() == pytest.approx(0.9)
    assert images_by_corruption["faded"].sum() == images_by_corruption["faded"][0, 1, 1] == 0.45
