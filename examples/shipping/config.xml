<?xml version="1.0" encoding="UTF-8"?>
<testconfig>
  <description>
    <id>Quoter</id>
    <class>shipping:Quoter</class>
    <uses argument="tariff">Tariff</uses>
  </description>
  <description>
    <id>Tariff</id>
    <class>shipping:Tariff</class>
  </description>

  <contract>
    <interface>Quoter</interface>
    <invariant>quoted >= 0</invariant>
    <methodcontract>
      <methodName>quote</methodName>
      <postcondition>
        <Expression>result >= tariff.base(zone, kilos)</Expression>
        <Expression>this'quoted == this.quoted + 1</Expression>
      </postcondition>
    </methodcontract>
  </contract>
  <contract>
    <interface>Tariff</interface>
    <methodcontract>
      <methodName>base</methodName>
      <precondition><Expression>kilos > 0</Expression></precondition>
    </methodcontract>
  </contract>

  <TestSuite>
    <startnode>Quoter</startnode>
    <testcase>
      <method>quote</method>
      <rows>suite.csv</rows>
    </testcase>
  </TestSuite>
</testconfig>
