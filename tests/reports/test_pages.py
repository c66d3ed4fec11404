import base64
import re
from xml.etree import ElementTree

from msdasr.reports.pages import figure, image


def draw(label):
    with figure() as plot:
        plot.subplots().bar([label], [1])
        return image(plot, label)


def test_a_label_stays_text_in_the_element_and_in_the_plot():
    element = draw('"><b>$\\nonsense$')
    assert "<b>" not in element
    svg = base64.b64decode(re.search(r'base64,([^"]+)"', element)[1])
    assert ElementTree.fromstring(svg).tag.endswith("svg")


def test_the_same_plot_gives_the_same_bytes():
    assert draw("a") == draw("a") != draw("b")
