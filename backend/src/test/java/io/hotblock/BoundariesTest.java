package io.hotblock;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.modulith.core.ApplicationModules;

/** Holds the service to {@code modules.txt}. */
class BoundariesTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.hotblock");
    private static final ApplicationModules MODULES = ApplicationModules.of(HotblockApplication.class);
    private static final Map<String, Set<String>> FACES = new LinkedHashMap<>();

    @BeforeAll
    static void readFaces() throws IOException {
        String text = Files.readString(Path.of("modules.txt")).replaceAll("(?m)^#.*", "");
        for (String paragraph : text.strip().split("\n\n", -1)) {
            List<String> words = List.of(paragraph.split(":?\\s+|:$"));
            FACES.put(words.get(0), new TreeSet<>(words.subList(1, words.size())));
        }
    }

    private static Optional<String> moduleOf(JavaClass type) {
        return MODULES.stream()
                .filter(module -> (type.getPackageName() + ".")
                        .startsWith(module.getBasePackage().getName() + "."))
                .map(module -> module.getIdentifier().toString())
                .findAny();
    }

    private static List<Dependency> crossings() {
        return CLASSES.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use -> moduleOf(use.getOriginClass()).isPresent()
                        && moduleOf(use.getTargetClass()).isPresent()
                        && !moduleOf(use.getOriginClass()).equals(moduleOf(use.getTargetClass())))
                .toList();
    }

    @Test
    void eachModuleUsesOnlyThoseBeforeIt() {
        List<String> order = List.copyOf(FACES.keySet());
        assertThat(MODULES.stream().map(module -> module.getIdentifier().toString()))
                .hasSizeLessThanOrEqualTo(10)
                .containsExactlyInAnyOrderElementsOf(order);
        assertThat(crossings())
                .filteredOn(use -> order.indexOf(moduleOf(use.getOriginClass()).orElseThrow())
                        < order.indexOf(moduleOf(use.getTargetClass()).orElseThrow()))
                .isEmpty();
    }

    @Test
    void othersUseAllOfAModulesFaceAndNothingElse() {
        Map<String, Set<String>> used = new LinkedHashMap<>();
        FACES.keySet().forEach(module -> used.put(module, new TreeSet<>()));
        for (Dependency use : crossings()) {
            JavaClass type = use.getTargetClass().getBaseComponentType();
            used.get(moduleOf(type).orElseThrow()).add(type.getName().replaceAll(".*\\.|\\$.*", ""));
        }
        assertSoftly(softly -> FACES.forEach((module, face) -> softly.assertThat(used.get(module))
                .as("the face of " + module)
                .containsExactlyInAnyOrderElementsOf(face)));
    }

    @Test
    void onlyTheEngineModuleUsesJna() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.hotblock.engine..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.sun.jna..")
                .check(CLASSES);
    }
}
