package io.hotblock.platform.problem;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** Ends a command, or the start of the service, with a message for the person at the terminal and no stack trace. */
public class CommandFailure extends RuntimeException {
    public CommandFailure(String message) {
        super(message);
    }

    public CommandFailure(String message, Throwable cause) {
        super(message, cause);
    }

    /** Reads "Cannot {@code action}: reason." */
    public static CommandFailure cannot(String action, IOException cause) {
        return new CommandFailure("Cannot %s: %s.".formatted(action, reason(cause)), cause);
    }

    /** The JDK's messages for the commonest failures hold the path and nothing else. */
    public static String reason(IOException cause) {
        if (cause instanceof AccessDeniedException) {
            return "permission denied for user " + System.getProperty("user.name");
        } else if (cause instanceof NoSuchFileException) {
            return "no such file or folder";
        } else if (cause instanceof FileAlreadyExistsException) {
            return "a file of that name exists already";
        } else if (cause instanceof FileSystemException failure && failure.getReason() != null) {
            return failure.getReason();
        }
        return cause.getMessage();
    }
}
