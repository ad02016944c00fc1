from aebook.site.execution.shell import CapturingStream


def test_capturing_stream_does_not_copy_earlier_text():
    outputs, line = [], "a line"
    stream = CapturingStream("stdout", outputs)
    stream.write(line)
    stream.write("\n")
    assert outputs[0]["text"][0] is line


def test_run_cells_captures_long_output(chapter):
    chapter.write_cells("for n in range(80_000):\n    print('this is line', n)")
    assert chapter.get_stdout()[0].count("\n") == 79_999
