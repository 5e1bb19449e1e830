"""usage: run_unittests.py MODULE REPORT. Writes each test's result to REPORT as it ends, so that a hang loses few."""
import sys
import unittest


class Result(unittest.TextTestResult):
    def problems(self):
        return len(self.errors) + len(self.failures) + len(self.unexpectedSuccesses)

    def startTest(self, test):
        super().startTest(test)
        self.problems_before, self.skipped_before = self.problems(), len(self.skipped)

    def stopTest(self, test):
        super().stopTest(test)
        if self.problems() > self.problems_before:
            result = "failed"
        elif len(self.skipped) > self.skipped_before:
            result = "skipped"
        else:
            result = "passed"
        with open(sys.argv[2], "a") as report:
            print(test.id(), result, file=report)


if __name__ == "__main__":
    tests = unittest.defaultTestLoader.loadTestsFromName(sys.argv[1])
    unittest.TextTestRunner(resultclass=Result, verbosity=2).run(tests)
