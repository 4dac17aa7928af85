"""What loggers, phones, oscilloscopes and gateways write."""

import json
import math
import tracemalloc

import h5py
import numpy as np
import openpyxl
import pytest
from scipy.io import savemat

from judder.console.reports.inspection import inspect
from judder.signals import BadSignal
from judder.signals.formats.remarks import stated_rate
from judder.signals.recordings.opening import keeping_last_open
from judder.signals.recordings.source import Source
from judder.signals.units import parse_unit

RATE, COUNT = 2000, 4000
XYZ = np.random.default_rng(0).normal(0, 0.3, (3, COUNT)).round(4)
HEADER = "time (s),x (g),y (g),z (g)\n"


def rows(pattern="{t},{x},{y},{z}", first=0, last=COUNT):
    return "".join(
        pattern.format(t=n / RATE, n=n, us=500 * n, s=n // 30 * 0.015, x=x, y=y, z=z) + "\n"
        for n, (x, y, z) in list(enumerate(XYZ.T))[first:last]
    )


def read(path, text=None, **facts):
    if text is not None:
        path.write_text(text)
    windows = list(Source(path, **facts).windows("m", 1.0))
    return np.hstack([window.samples for window in windows]), windows[0]


def parts(path, **facts):
    return [(part["part"], part["is"]) for part in inspect(Source(path, **facts), False)["parts"]]


SETTINGS = "Points,4000,,{t},{x},{y},{z}", "Unit,g,,{t},{x},{y},{z}"
SHAPES = {
    "settings beside": rows(SETTINGS[0], 0, 1) + rows(SETTINGS[1], 1, 2) + rows(",,,{t},{x},{y},{z},", 2),
    "step under its name": "X,A_x,A_y,A_z,Start,Increment\nSequence,g,g,g,0,5e-4\n" + rows("{n},{x},{y},{z},"),
    "numbers above the heading": "Range,2,2,2\n1,4000,3,16\n" + HEADER + rows(),
    "units further down": "t,x,y,z\nDC,on,on,on\n".replace("DC,on,on,on", "[s],[g],[g],[g]") + rows(),
    "a prefix": "ODR=2000\n" + rows("10:15:{s:06.3f} -> {x},{y},{z}"),
    "a word first": "2 kS/s\n" + rows("Accel: {x} {y} {z}"),
    "labels": "dt = 500 us\n" + rows("X:{x}, Y:{y}, Z:{z}"),
    "labels with units": rows("[{t}] x={x} g  y={y} g  z={z} g"),
    "labels and decimal commas": "fs: 2000\n" + rows("X: {x} Y: {y} Z: {z}").replace(".", ","),
    "begun in mid-line": "31,0.2\n" + rows(),
    "ended in mid-line": HEADER + rows() + "2.0,0.3",
    "a summary": HEADER + rows() + "\nMean,0.1,0.2,0.3\nMax,1,2,3\n",
    "the rate at the end": "n,x,y,z\n" + rows("{n},{x},{y},{z}") + "Done, 2000 samples per second\n",
    "remarks among rows": HEADER + rows(last=900) + "# battery,3,7,1\nCard flushed\n" + HEADER + rows(first=900),
    "events beside rows": HEADER + rows(last=900) + rows("{t},{x},{y},{z},knock", 900, 901) + rows(first=901),
    "time filled too far down": HEADER + rows() + "2.0,,,\n2.0005,,,\n",
    "microseconds": "micros,x,y,z\n" + rows("{us},{x},{y},{z}"),
    "unix microseconds": "timestamp,x,y,z\n" + rows("17987616{us:08d},{x},{y},{z}"),
    "a counter that wraps": "Rate: 2 kHz\nseq,x,y,z\n" + "".join(f"{n % 256},{x},{y},{z}\n" for n, (x, y, z) in enumerate(XYZ.T)),
    "a nominal rate": "# sample rate 2048 Hz\n" + HEADER + rows(),
    "axes out of order": "t,z,y,x\n" + rows("{t},{z},{y},{x}"),
    "blanks in headings": "Time (s)  X (g)  Y (g)  Z (g)\n" + rows("{t}  {x}  {y}  {z}"),
}  # fmt: skip


@pytest.mark.parametrize("shape", SHAPES)
def test_no_row_or_axis_is_lost(tmp_path, shape):
    rate = RATE if shape == "a prefix" else None  # a serial monitor's times are of its reads
    samples, window = read(tmp_path / "a.txt", SHAPES[shape], rate=rate)
    np.testing.assert_allclose(samples, XYZ, atol=1e-6)
    assert window.rate == RATE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "#DIV/0!,1,2,3\n" + rows(), "line 2 lacks a number"),
        (HEADER + "0,,2,3\n" + rows(first=1), "line 2 lacks a number"),
        (HEADER + rows() + "2.0,#N/A,2,3\n", "line 4002 lacks a number"),
        (HEADER + rows(last=900) + "oops,1,2,3\n" + rows(first=900), "line 902 lacks a number"),
        (HEADER + rows(last=900)[:-1] + rows(first=900), "line 901 has more numbers"),
        (HEADER + rows() + "2.0,0.1\n", "do not all end in the same row"),
        ("fs=2000\n" + rows("x={x} y={y}", 0, 900) + "x=1 y=\n" + rows("x={x} y={y}", 900), "line 902"),
        (HEADER + rows(last=900) + rows(first=1000), r"jumps from 0\.4495 to 0\.5 s"),
        (HEADER + rows() + rows(), r"goes back from 1\.9995 to 0 s"),
        ("fs=2000\nrate of nothing\nsample rate 1000\n" + rows("{x}"), "give --sample-rate"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)  # fmt: skip
def test_a_spoiled_row_is_refused_by_its_line(tmp_path, text, cause):
    with pytest.raises(BadSignal, match=cause):
        read(tmp_path / "a.csv", text)


def test_inspect_accounts_for_every_line_and_column(tmp_path):
    text = "Pump 7\n\nn,t,x,state\n,s,Pa,\n" + rows("{n},{t},{x},ok", 0, 900) + "# lid opened\n"
    (path := tmp_path / "a.csv").write_text(text + rows("{n},{t},{x},ok", 900) + "End of log\n")
    assert parts(path) == [
        ("line 1", "remark"),
        ("line 3", "heading"),
        ("line 4", "unit"),
        ("lines 5 to 4005", "data"),
        ("line 905", "remark"),
        ("line 4006", "remark"),
        ("column 'state'", "remark"),
        ("column 'n'", "clock"),
        ("column 't'", "clock"),
        ("column 'x'", "data"),
    ]
    (channel,) = inspect(Source(path), False)["channels"]
    assert (channel["samples"], channel["unit"], channel["unknown_unit"]) == (COUNT, None, "Pa")


def test_each_channel_goes_by_its_own_clock(tmp_path):
    slow = [f"{n / 500},{y}" for n, y in enumerate(XYZ[1, :1000])] + [","] * 3000
    lines = (
        f"{n / RATE},{x},{other}\n" for (n, x), other in zip(enumerate(XYZ[0]), slow, strict=True)
    )
    (path := tmp_path / "a.csv").write_text("t1 (s),fast,t2 (s),slow\n" + "".join(lines))
    found = [
        (c["name"], c["samples"], c["sample_rate"])
        for c in inspect(Source(path), False)["channels"]
    ]
    assert found == [("fast", COUNT, RATE), ("slow", 1000, 500)]


@pytest.mark.parametrize(
    ("remark", "rate"),
    [
        ("Sampling frequency [kHz]; 25,6", 25_600),
        ("sample_rate_hz=3200", 3200),
        ("Sample rate: 25,600 Hz", 25_600),
        ("Sample rate: 25.600 Hz", 25_600),
        ("SampleRate 100.000 Hz", 100),
        ("sampled at 1.6 kHz, low-pass 400 Hz", 1600),
        ("ACC_ODR_6667", 6667),
        ("Abtastrate: 5000", 5000),
        ("2.5e4 samples/sec", 25_000),
        ("Sample Interval 4.000000e-05", 25_000),
        ("sampling period of 2 ms", 500),
        ("Baud rate 115200", None),
        ("Flow rate: 300", None),
        ("Line frequency 50 Hz", None),
        ("4096 samples", None),
    ],
)
def test_a_rate_in_any_usual_wording(remark, rate):
    assert stated_rate([remark]) == pytest.approx(rate)


@pytest.mark.parametrize(
    ("heading", "flag", "unit", "scale"),
    [
        ("x [mg]", "", "g", 1e-3),
        ("x_mg", "", "g", 1e-3),
        ("x (m/s)", "", "mm/s", 1e3),
        ("x (V)", "100 mV/g", "g", 10),
        ("x (mV)", "10.2 mV/(m/s²)", "m/s2", 1 / 10.2),
        ("x", "0.061 mg/LSB", "g", 61e-6),
        ("x (counts)", "16384 LSB/g", "g", 1 / 16384),
        ("Sensor: 500 mV/g\nx (V)", "", "g", 2),
        ("Sensor: 500 mV/g\nx (g)", "", "g", 1),
        ("Sensor: 500 mV/g\nx", "", "", 1),  # it may be in g already
        ("Units: mm/s\nx", "", "mm/s", 1),
    ],
)
def test_units_and_sensitivities(tmp_path, heading, flag, unit, scale):
    samples, window = read(tmp_path / "a.csv", f"{heading}\n" + rows("{x}"), rate=RATE, unit=flag)
    assert (window.unit, window.scale) == (unit, pytest.approx(scale))
    np.testing.assert_allclose(samples[0], XYZ[0], atol=1e-6)


def test_a_unit_that_cannot_be_used_is_reported(tmp_path, caplog):
    assert read(tmp_path / "a.csv", "x (furlongs)\n" + rows("{x}"), rate=RATE)[1].unit == ""
    assert "'furlongs' is not understood" in caplog.text
    np.save(tmp_path / "a.npy", np.arange(COUNT, dtype=np.int16) % 7)
    with pytest.raises(BadSignal, match="is in counts, so '100 mV/g' cannot be"):
        read(tmp_path / "a.npy", rate=RATE, unit="100 mV/g")
    for text in ("°C", "0 mV/g", "mV/g", "5 g/g"):
        with pytest.raises(BadSignal, match="is not one of"):
            parse_unit(text)


def write_attributes(path):
    with h5py.File(path, "w") as file:
        file["run/acc"], file["run/note"] = XYZ.T, "pump 7"
        file["run/acc"].attrs["units"], file["run"].attrs["sampling_rate"] = "g", RATE


def write_compound(path):
    names = "time_s", "x_g", "y_g", "z_g"
    with h5py.File(path, "w") as file:
        file["log"] = np.rec.fromarrays([np.arange(COUNT) / RATE, *XYZ], names=names)


def write_structs(path):
    signals = [
        {"Name": f"acc_{a}", "Unit": "g", "Data": x} for a, x in zip("xyz", XYZ, strict=True)
    ]
    heat = {"Name": "temperature", "Unit": "°C", "Data": np.full(20, 60.5)}
    clocks = [
        {"Data": np.arange(20) / 10, "Unit": "s"},
        {"Data": np.arange(COUNT) / RATE, "Unit": "s"},
    ]
    savemat(path, {"run": {"X": clocks, "Y": [heat, *signals]}})


def write_workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Sample rate", RATE])
    data = book.create_sheet("Data")
    for row in [["Pump 7"], [], ["X (g)", "Y (g)", "Z (g)"], *XYZ.T.tolist()]:
        data.append(row)
    book.save(path)


def writes(tree):
    return lambda path: path.write_text(json.dumps(tree))


RECORDS = [
    {"t": f"2027-01-01T00:00:{n / RATE:09.6f}Z", "acc": {"x_g": x, "y_g": y, "z_g": z}}
    for n, (x, y, z) in enumerate(XYZ.T)
]
SENSORS = [{"name": f"acc{axis}", "units": "g"} for axis in "XYZ"]
TREES = {
    "attributes.h5": write_attributes,
    "compound.hdf5": write_compound,
    "structs.mat": write_structs,
    "book.xlsx": write_workbook,
    "own.json": writes({"motor": "m", "sample_rate": RATE, "unit": "g", "samples": XYZ.tolist()}),
    "axes.json": writes({"fs": RATE, "unit": "g", **dict(zip("xyz", XYZ.tolist(), strict=True))}),
    "described.json": writes(
        {"p": {"interval_ms": 0.5, "sensors": SENSORS, "values": XYZ.T.tolist()}}
    ),
    "records.json": writes(RECORDS),
    "records.jsonl": lambda path: path.write_text("\n".join(map(json.dumps, RECORDS))),
}


@pytest.mark.parametrize("name", TREES)
def test_nested_formats_and_workbooks(tmp_path, name):
    TREES[name](tmp_path / name)
    samples, window = read(tmp_path / name)
    np.testing.assert_allclose(samples, XYZ, atol=1e-6)
    assert (window.rate, window.unit) == (RATE, "g")


def test_hdf5_reads_no_other_file(tmp_path):
    write_attributes(tmp_path / "other.h5")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"] = h5py.ExternalLink("other.h5", "run/acc")
    with pytest.raises(BadSignal, match="refers to another file"):
        read(tmp_path / "a.h5")
    with h5py.File(tmp_path / "loop.h5", "w") as file:
        file["self"] = file
    with pytest.raises(BadSignal, match="nested more than 16 deep"):
        read(tmp_path / "loop.h5")


@pytest.mark.parametrize(
    ("name", "maker"), [("a.dxd", "Dewesoft"), ("A.IDE", "enDAQ"), ("iis3dwb_acc.dat", "ST's")]
)
def test_a_makers_format_is_refused_with_the_way_out(tmp_path, name, maker):
    (tmp_path / name).write_bytes(bytes(range(256)))
    with pytest.raises(BadSignal, match=f"{maker}.*export it"):
        read(tmp_path / name)


def test_a_log_of_single_values(tmp_path, caplog):
    text = "Time;DE bearing (°F);Load;Vibration (in/s);Humidity\n"
    text += "".join(f"2027-01-31 14:{m:02d}:00;149;{m},5;0,1;40\n" for m in (0, 1, 2, 7, 30))
    (path := tmp_path / "a.csv").write_text(text)
    blocks = list(Source(path).blocks("m", 1.0))
    assert [(b.sensor, b.value, b.unit, b.start % 3600) for b in blocks[-3:]] == [
        ("de bearing", 65, "°C", 1800),
        ("load", 30.5, "%", 1800),
        ("vibration", 2.54, "mm/s", 1800),
    ]
    assert len(blocks) == 15 and "'Humidity' is left out" in caplog.text
    with pytest.raises(BadSignal, match="single values, and no waveform"):
        read(path)


@pytest.mark.parametrize(
    ("heading", "times"),
    [
        ("Time", "2027-01-12 23:30|2027-01-13 00:00|2027-01-15 00:00"),
        ("Date,Time", "2027-01-12,11:30:00 PM|2027-01-13,12:00:00 AM|2027-01-15,12:00:00 AM"),
        ("Time", "12/01/2027 23:30|12/01/2027 23:45|15/01/2027 00:00|?"),
        ("Time", "46399.98|46400.0|46402.0|?"),
    ],
)
def test_the_times_of_a_log_are_right_or_refused(tmp_path, heading, times):
    lines = [f"{time},6{n % 2}\n" for n, time in enumerate(times.split("|")[:3])]
    (path := tmp_path / "a.csv").write_text(f"{heading},temperature\n" + "".join(lines))
    if times.endswith("?"):
        with pytest.raises(BadSignal, match="no clear times"):
            list(Source(path).blocks("m", 1.0))
    else:
        starts = [block.start - 1799798400 for block in Source(path).blocks("m", 1.0)]
        assert starts == [-1800, 0, 2 * 86_400]


def test_a_waveform_may_be_named_like_a_value(tmp_path):
    text = "t,no_load,pressure (bar)\n" + rows("{t},{x},{y}")
    np.testing.assert_allclose(read(path := tmp_path / "a.csv", text)[0][0], XYZ[0], atol=1e-6)
    np.testing.assert_allclose(read(path, channels=["pressure"])[0][0], XYZ[1], atol=1e-6)
    np.testing.assert_allclose(read(path, "t,p (bar)\n" + rows("{t},{z}"))[0][0], XYZ[2], atol=1e-6)


def test_values_beside_a_waveform_come_once_a_window(tmp_path):
    (path := tmp_path / "a.csv").write_text("t (s),x,y,z,temp\n" + rows("{t},{x},{y},{z},6{t}"))
    blocks = Source(path).blocks("m", 1.0)
    assert [(b.start, b.sensor, b.samples.shape) for b in blocks] == [
        (start, *kind) for start in (0, 1) for kind in (("temp", (1, 1)), ("main", (3, RATE)))
    ]


def test_text_ten_times_as_long_takes_no_more_memory(tmp_path):
    peaks = []
    for count in (150_000, 1_500_000):
        with (path := tmp_path / "a.csv").open("w") as file:
            file.write("t (us),x\n")
            file.writelines(f"{10**9 + 50 * n},{n * 7919 % 1009 / 7:.9f}\n" for n in range(count))
        tracemalloc.start()
        assert sum(1 for _ in Source(path).windows("m", 0.5)) == count // 10_000
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_the_shared_cases(samples):
    cases = json.loads((samples / "cases/expected.json").read_text())
    for name, case in cases.items():
        if "via" in case or "first" not in case or "or_refusal" in case:
            continue
        rate = float(case["args"][1]) if "args" in case else None
        channels = inspect(Source(samples / "cases" / name, rate), False)["channels"]
        for first in case["first"]:
            (found,) = [c for c in channels if math.isclose(c["first"][0], first, rel_tol=1e-3)]
            assert found["samples"] == case["samples"], name
            assert found["sample_rate"] == pytest.approx(case["sample_rate"], rel=1e-3), name


def test_a_file_that_stays_open_refuses_a_late_row_on_every_pass(tmp_path):
    (path := tmp_path / "late.csv").write_text("0.125\n" * 400_000 + "#N/A\n" + "0.25\n" * 9000)
    with keeping_last_open():
        for _ in range(2):
            with pytest.raises(BadSignal, match="line 400001"):
                list(Source(path, rate=RATE).windows("pump", 1))
