<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>karere</groupId>
  <artifactId>jms-interop</artifactId>
  <version>0</version>
  <description>Tests a running broker through the JMS API: mvn test -Dprovider=NAME -Djms.url=URL</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.13.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>2.0.17</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.3</version>
        <configuration>
          <failIfNoTests>true</failIfNoTests>
          <trimStackTrace>true</trimStackTrace>
          <!-- A short run is over before the optimising compiler pays for itself. -->
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <systemPropertyVariables>
            <jms.factory>${jms.factory}</jms.factory>
            <jms.options>${jms.options}</jms.options>
            <junit.jupiter.execution.timeout.default>90s</junit.jupiter.execution.timeout.default>
            <junit.jupiter.params.displayname.default>[{arguments}]</junit.jupiter.params.displayname.default>
            <org.slf4j.simpleLogger.defaultLogLevel>warn</org.slf4j.simpleLogger.defaultLogLevel>
          </systemPropertyVariables>
          <statelessTestsetReporter implementation="org.apache.maven.plugin.surefire.extensions.junit5.JUnit5Xml30StatelessReporter">
            <usePhrasedTestCaseMethodName>true</usePhrasedTestCaseMethodName>
          </statelessTestsetReporter>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <!--
    One profile for each provider. jms.factory is a ConnectionFactory whose constructor takes a URL.
    jms.options are URL options that stop the client from doing the broker's work and so hiding a fault.
  -->
  <profiles>
    <profile>
      <id>qpid</id>
      <activation>
        <property>
          <name>provider</name>
          <value>qpid</value>
        </property>
      </activation>
      <properties>
        <jms.factory>org.apache.qpid.jms.JmsConnectionFactory</jms.factory>
        <jms.options>jms.localMessageExpiry=false&amp;jms.validateSelector=false</jms.options>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.apache.qpid</groupId>
          <artifactId>qpid-jms-client</artifactId>
          <version>2.10.0</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
