"""Tests of `InputSource`, which reads a layer's fields into arrays in one or more passes."""

from support.delimited_text import write_csv_layer
from support.reading import open_layer_source
from trackminer.algorithms.progress import discard_progress
from trackminer.processing_provider.sources.batch import ReadRequest
from trackminer.processing_provider.sources.original_text import DelimitedTextFile


def test_read_rows_returns_one_version_of_file_rewritten_between_passes(tmp_path, monkeypatch):
    path = tmp_path / "points.csv"
    layer = write_csv_layer(path, ["id,x,y,note", "007,10,50,a", "07,11,51,b"])
    source = open_layer_source(layer)
    # The second pass reads the ids as text, because their detected type is integer.
    restore_original_text = DelimitedTextFile.restore_original_text

    def replace_file_before_second_pass(*arguments):
        monkeypatch.setattr(DelimitedTextFile, "restore_original_text", restore_original_text)
        write_csv_layer(path, ["id,x,y,note", "07,11,51,bb", "007,10,50,aa"])
        restore_original_text(*arguments)

    monkeypatch.setattr(DelimitedTextFile, "restore_original_text", replace_file_before_second_pass)

    rows = source.read_rows(ReadRequest(("id",), (), True, id_fields=("id",)), discard_progress)

    assert dict(zip(rows.get_labels("id"), rows.vertices.x, strict=True)) == {"007": 10, "07": 11}
    assert layer.isValid()
