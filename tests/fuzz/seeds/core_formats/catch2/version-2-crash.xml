<?xml version="1.0" encoding="UTF-8"?>
<Catch name="b">
  <Group name="b">
    <TestCase name="sum">
      <BenchmarkResults name="run" samples="10"><mean value="7"/></BenchmarkResults>
      <OverallResult success="true"/>
    </TestCase>
    <TestCase name="dies">
      <BenchmarkResults name="run">
        <FatalErrorCondition>SIGSEGV</FatalErrorCondition>
        <OverallResult success="false"/>
      </BenchmarkResults>
