package io.hotblock;

import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.security.autoconfigure.UserDetailsServiceAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.error.ErrorMvcAutoConfiguration;

/** The root of the service: each package below is one feature. {@code server.Appliance} starts it. */
@SpringBootApplication(
        proxyBeanMethods = false,
        exclude = {ErrorMvcAutoConfiguration.class, UserDetailsServiceAutoConfiguration.class})
public class HotblockApplication {}
