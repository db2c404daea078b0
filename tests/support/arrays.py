"""numpy, for the tests that need it, and tpcd's files as its arrays."""

import importlib
import os
import unittest

from o2wire import COUNT_TABLE


def module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        if os.environ.get("TPCD_REQUIRE_TOOLS") == "1":
            raise
        raise unittest.SkipTest(f"python3-{name} is not installed") from None


def digit_columns(payload):
    digits = module("numpy").frombuffer(payload, "<i4, <f4, <u2, u1, u1")
    time, charge, cru, row, pad = (digits[name] for name in digits.dtype.names)
    return {"sector": cru // 10, "row": row, "pad": pad, "time": time, "charge": charge}


def cluster_columns(payload):
    numpy = module("numpy")
    counts = numpy.frombuffer(payload[:COUNT_TABLE], "<u4")
    sector, row = divmod(numpy.repeat(numpy.arange(len(counts)), counts), 152)
    records = numpy.frombuffer(payload[COUNT_TABLE:], "<u4, <u2, u1, u1, <u2, <u2")
    word, pad, sigma_time, sigma_pad, qmax, qtot = (records[name] for name in records.dtype.names)
    return {
        "sector": sector,
        "row": row,
        "pad": pad / 64,
        "time": (word & 0xFFFFFF) / 64,
        "sigma_pad": sigma_pad / 32,
        "sigma_time": sigma_time / 32,
        "qmax": qmax,
        "qtot": qtot,
        "flags": word >> 24,
    }
