import copy

import pytest
import torch
from PIL import Image
from torch import nn

from convbook.bodies import FrozenBody, device
from convbook.crops import load_crop, to_batch
from convbook.features import extract_features
from convbook.images import PHOTOS, load_image
from convbook.training import Learner, photo_loaders, quiet

SMALL = [load_image(name).resize((80, 60)) for name in PHOTOS] * 3
TARGETS = [0, 1, 2, 3] * 3


def loaders(**options):
    return photo_loaders(SMALL, TARGETS, range(8), [11, 8, 9], size=48, batch_size=4, **options)


def epoch(loader):
    return torch.cat([photos for photos, _ in loader]).cpu()


def test_training_photos_change_each_epoch_and_repeat_with_the_seed():
    train = loaders().train
    first, second = epoch(train), epoch(train)
    assert len({photo.numpy().tobytes() for photo in [*first, *second]}) == 16
    assert torch.equal(epoch(loaders().train), first)
    assert not torch.equal(epoch(loaders(seed=1).train), first)


def test_shuffled_photos_keep_their_targets():
    for photos, targets in loaders(augment=False).train:
        assert torch.equal(photos.cpu(), to_batch([load_crop(SMALL[target], 48) for target in targets]))


def test_both_modes_see_the_same_validation_features():
    photos, targets = loaders().valid.one_batch()
    assert targets.tolist() == [3, 0, 1]
    expected = extract_features([SMALL[11], SMALL[8], SMALL[9]], size=48, cache=False)
    torch.testing.assert_close(FrozenBody(size=48)(photos).cpu(), expected, atol=1e-3, rtol=1e-3)


def test_a_photo_on_its_side_is_stood_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    SMALL[1].transpose(Image.Transpose.ROTATE_90).save(tmp_path / "side.png", exif=exif)
    turned, upright = epoch(photo_loaders([tmp_path / "side.png", SMALL[1]], [0, 0], [0], [0, 1], size=48).valid)
    assert torch.equal(turned, upright)


def test_fastai_trains_the_head_in_silence_and_cannot_change_a_frozen_body(capsys):
    body = FrozenBody(size=48)
    before, photos = copy.deepcopy(body.state_dict()), epoch(loaders().valid).to(device())
    z = body(photos)
    learn = quiet(quiet(Learner(loaders(), nn.Sequential(body, nn.Linear(512, 4)), loss_func=nn.CrossEntropyLoss())))
    learn.unfreeze()
    learn.fit_one_cycle(6, 1e-2, wd=0.1)
    assert len(learn.recorder.values) == 6
    scores, targets = learn.get_preds()
    assert scores.argmax(1).tolist() == targets.tolist() == [3, 0, 1]
    assert all(torch.equal(value, before[name]) for name, value in body.state_dict().items())
    assert torch.equal(body.train()(photos), z)
    assert tuple(capsys.readouterr()) == ("", "")


def test_a_missing_target_is_refused():
    with pytest.raises(ValueError, match="12 photos but 11 targets"):
        photo_loaders(SMALL, TARGETS[1:], [0], [1])
