"""The report of `run` as JUnit XML."""

import re
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from exactca.harness.running import RunReport
from exactca.runtime.files import FilePath, atomic_write

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_junit(report: RunReport, path: FilePath) -> None:
    root = Element("testsuites")
    for name, cases in groupby(report.cases, lambda case: case.suite):
        suite = SubElement(root, "testsuite", name=name)
        for case in cases:
            node = SubElement(suite, "testcase", classname=name, name=case.name)
            node.set("time", f"{case.seconds:.6f}")
            if failure := case.failure:
                tag = "error" if failure.is_error else "failure"
                detail = SubElement(node, tag, type=failure.kind, message=failure.message)
                detail.text = failure.blame and f"blame: the {failure.blame}, {failure.culprit}"
    for node in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            node.set(count, str(len(node.findall(f".//{tag}"))))
    exercised = Element("properties")  # of the whole run; only a suite has a place for them
    for method, calls in report.methods.items():
        SubElement(exercised, "property", name=f"method {method}", value=f"{calls} calls")
    for c in report.clauses:
        name = f"{c.kind} of {c.owner}: {c.text}"
        SubElement(exercised, "property", name=name, value=f"{c.checked} checks, {c.broken} broken")
    for suite in root[:1]:
        suite.insert(0, exercised)
    indent(root)
    text = _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], tostring(root, "unicode"))
    with atomic_write(path) as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode())
