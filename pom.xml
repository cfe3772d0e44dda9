<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>4.2.0</version>
    <relativePath/>
  </parent>

  <groupId>io.hotblock</groupId>
  <artifactId>hotblock-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <name>Hotblock</name>
  <description>A storage appliance that serves virtual disks from hard disks, cached on SSDs.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <!-- In the order of building: each uses files that the ones before it leave. -->
  <modules>
    <module>engine-native</module>
    <module>frontend</module>
    <module>backend</module>
    <module>src</module>
    <module>e2e</module>
  </modules>

  <properties>
    <java.version>17</java.version>
    <!-- True leaves npm out: the jar gets the console as it was last built, if it was. -->
    <console.skip>false</console.skip>
    <!-- True compiles and lints the tests, but does not run them. -->
    <surefire.skip>false</surefire.skip>
    <hotblock.root>${maven.multiModuleProjectDirectory}</hotblock.root>
    <hotblock.engine.library>${hotblock.root}/engine-native/target/release/libhotblock.so</hotblock.engine.library>
    <hotblock.dist>${hotblock.root}/target/dist</hotblock.dist>
    <!-- After a kill, 2.5.250 and 2.5.252 lose commits that reused space in the file. StoreTest shows it. -->
    <h2.version>2.4.240</h2.version>
    <!-- The last release that runs on Java 17. -->
    <error-prone.version>2.42.0</error-prone.version>
  </properties>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <configuration>
            <skip>${surefire.skip}</skip>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <palantirJavaFormat>
                <version>2.103.0</version>
              </palantirJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- The linters run whenever the tests do. `mvn spotless:apply` formats the Java sources. -->
    <profile>
      <id>lint</id>
      <activation>
        <property>
          <name>!skipTests</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <showWarnings>true</showWarnings>
              <compilerArgs>
                <arg>-Werror</arg>
                <arg>-Xlint:deprecation,removal,unchecked,rawtypes</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-XDaddTypeAnnotationsToSymbol=true</arg>
                <arg>-Xplugin:ErrorProne</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>${error-prone.version}</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
          </plugin>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
