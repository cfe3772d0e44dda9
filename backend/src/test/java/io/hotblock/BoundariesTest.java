package io.hotblock;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;
import org.springframework.modulith.core.ApplicationModules;

class BoundariesTest {
    @Test
    void featuresHaveNoCyclesAndKeepOutOfEachOthersInsides() {
        ApplicationModules.of(HotblockApplication.class).verify();
    }

    @Test
    void onlyTheEnginePackageUsesJna() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.hotblock.engine..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.sun.jna..")
                .check(new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages("io.hotblock"));
    }
}
