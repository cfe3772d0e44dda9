package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;

/** What the admin chose for a cache. All but {@code ioType} may be null. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonIgnoreProperties(ignoreUnknown = true)
public record CacheSettings(String ioType, Geometry custom, Long sizeBytes, Long sequentialBypassBytes) {}
