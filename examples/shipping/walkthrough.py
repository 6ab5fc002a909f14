"""From a model to the fault: python examples/shipping/walkthrough.py"""

from pathlib import Path

import exactca

config = Path(__file__).with_name("config.xml")

# 1. The model: the arguments of Quoter.quote, and the values worth trying.
model = exactca.Problem.named(
    {
        "zone": ["home", "europe", "overseas"],
        "speed": ["economy", "standard", "express"],
        "kilos": [1, 5, 20],
        "insured": ["true", "false"],
        "payment": ["card", "invoice"],
    },
    strength=2,
)

# 2. The smallest suite that holds every pair of values. suite.csv is a saved copy of one.
solution = exactca.solve(model)
suite = solution.array
print(f"{solution.status}: {len(suite)} rows")

# 3. One call for each row, under the contracts in config.xml.
report = exactca.run(config, suite)
for case in report.cases:
    if case.failure:
        print(f"{case.name}: {case.failure.message}; blame {case.failure.culprit}")

# 4. A failing row holds ten pairs. Further rows tell them apart.
found = exactca.localize(
    suite,
    [case.passed for case in report.cases],
    test=lambda row: exactca.run(config, [row]).passed,
)
faults = [suspect.values for suspect in found.suspects]
print(f"{found.status} with {len(found.tested) - len(suite)} further rows: {faults}")
