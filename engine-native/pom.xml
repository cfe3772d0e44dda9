<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.hotblock</groupId>
    <artifactId>hotblock-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>hotblock-engine</artifactId>
  <packaging>pom</packaging>
  <name>Hotblock engine</name>

  <properties>
    <!-- -Dengine.skip leaves Cargo out; -Dhotblock.engine.library=FILE then names a library built elsewhere. -->
    <engine.skip>false</engine.skip>
  </properties>

  <build>
    <!-- Cargo owns target/; `mvn clean` leaves its cache alone. -->
    <directory>target/maven</directory>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <configuration>
          <executable>cargo</executable>
          <skip>${engine.skip}</skip>
        </configuration>
        <executions>
          <execution>
            <id>build</id>
            <phase>compile</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>build --release --locked --package hotblock-ffi</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
