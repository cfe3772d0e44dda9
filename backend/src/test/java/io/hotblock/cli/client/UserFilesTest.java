package io.hotblock.cli.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UserFilesTest {
    @TempDir
    private Path folder;

    @Test
    void aSecretLosesOnlyWhatAnEditorPutsAroundIt() throws IOException {
        Path file = Files.writeString(folder.resolve("secret"), "\uFEFFgrüne Tür 1234 \r\n\r\n");
        assertThat(UserFiles.secret(file, "CHAP secret")).isEqualTo("grüne Tür 1234");
    }

    @ParameterizedTest
    @CsvSource({
        "windows-1252, grüne-Tür-1234, is not UTF-8 text",
        "UTF-16, plain-secret-1234, is not UTF-8 text",
        "UTF-16LE, plain-secret-1234, has control characters"
    })
    void anotherEncodingIsRefusedWithoutShowingTheSecret(String encoding, String secret, String cause)
            throws IOException {
        Path file = Files.writeString(folder.resolve("saved"), secret, Charset.forName(encoding));
        assertThatThrownBy(() -> UserFiles.secret(file, "CHAP secret"))
                .isInstanceOf(ApiFailure.class)
                .hasMessageContainingAll("The CHAP secret in " + file, cause, "UTF-8")
                .hasMessageNotContaining("-1234");
    }
}
