"""Tests of the explorer's timeline. Its input handling is tested in tests/qt6."""

from trackminer.plugin.explorer.timeline import Timeline


def test_timeline_draws_light_text_on_dark_theme():
    timeline = Timeline()
    timeline.resize(800, 160)
    timeline.setStyleSheet("background-color: #323232")

    image = timeline.grab().toImage()

    text_y = image.height() // 2 - timeline.fontMetrics().height() // 2
    lightness = [
        image.pixelColor(x, text_y).lightness() for x in range(image.width() // 3, image.width())
    ]
    assert min(lightness) < 60
    assert max(lightness) > 150
