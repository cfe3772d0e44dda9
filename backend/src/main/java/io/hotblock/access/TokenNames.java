package io.hotblock.access;

import io.hotblock.audit.Names;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

@Component
class TokenNames implements Names {
    private final Tokens tokens;

    TokenNames(Tokens tokens) {
        this.tokens = tokens;
    }

    @Override
    public Optional<Name> nameOf(UUID id) {
        return tokens.find(id).map(token -> new Name("token", token.name()));
    }
}
