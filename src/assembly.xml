<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>dist</id>
  <formats>
    <format>dir</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>

  <files>
    <file>
      <source>bin/hotblock</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>${hotblock.engine.library}</source>
      <outputDirectory>lib</outputDirectory>
      <destName>libhotblock.so</destName>
    </file>
  </files>

  <fileSets>
    <fileSet>
      <directory>${hotblock.root}</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>README.md</include>
        <include>LICENSE</include>
        <include>docs/**</include>
      </includes>
    </fileSet>
  </fileSets>

  <!-- Plain jars side by side start faster than nested ones, and a class-data archive can cover them. -->
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>io.hotblock:hotblock</include>
      </includes>
      <outputFileNameMapping>hotblock.jar</outputFileNameMapping>
    </dependencySet>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <excludes>
        <exclude>io.hotblock:hotblock</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
