package io.hotblock.cli;

import io.hotblock.appliance.ListenPorts;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** A port flag, where 0 stands for any free port. */
final class PortNumber implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
        if (!text.matches("\\d{1,5}") || Integer.parseInt(text) > 65535) {
            throw new TypeConversionException("'%s' is not a port from 0 to 65535".formatted(text));
        }
        var port = Integer.parseInt(text);
        return port == 0 ? ListenPorts.free() : port;
    }
}
