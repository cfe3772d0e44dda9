<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.hotblock</groupId>
    <artifactId>hotblock-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>hotblock-console</artifactId>
  <packaging>pom</packaging>
  <name>Hotblock console</name>

  <build>
    <plugins>
      <plugin>
        <!-- Leaves target/console, which the backend takes into its jar. -->
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <configuration>
          <executable>npm</executable>
          <skip>${console.skip}</skip>
        </configuration>
        <executions>
          <execution>
            <id>install</id>
            <phase>initialize</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>ci --prefer-offline --loglevel=error</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <id>build</id>
            <phase>compile</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>run --silent build -- --logLevel warn</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
