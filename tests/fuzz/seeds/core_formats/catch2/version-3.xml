<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="b" catch2-version="3.7.1">
  <TestCase name="blur">
    <Section name="small">
      <BenchmarkResults name="run &lt;u8>" samples="10" iterations="4">
        <!-- All values in nano seconds -->
        <mean value="100" lowerBound="90" upperBound="110" ci="0.95"/>
        <standardDeviation value="5" lowerBound="4" upperBound="6" ci="0.95"/>
      </BenchmarkResults>
      <BenchmarkResults name="run &lt;u8>" samples="10" iterations="1">
        <mean value="2e+06"/>
        <standardDeviation value="0"/>
      </BenchmarkResults>
      <OverallResults successes="0" failures="0"/>
    </Section>
    <OverallResult success="true"><StdOut>
printed
    </StdOut></OverallResult>
  </TestCase>
  <TestCase name="wrong">
    <Section name="speed">
      <BenchmarkResults name="run" samples="10"><mean value="7"/></BenchmarkResults>
    </Section>
    <Section name="result">
      <Expression success="false" type="CHECK">
        <Original>
          sum == 3
        </Original>
        <Expanded>
          4 == 3
        </Expanded>
      </Expression>
    </Section>
    <OverallResult success="false"/>
  </TestCase>
  <TestCase name="early"><Exception>no device</Exception><OverallResult success="false"/></TestCase>
  <TestCase name="skipped"><Skip>no device</Skip><OverallResult success="true" skips="1"/></TestCase>
</Catch2TestRun>
