package io.hotblock.web.problem;

import io.hotblock.platform.problem.Problem;
import java.io.IOException;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ErrorReportValve;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** Answers with a problem, not Tomcat's HTML page, where a request fails before it reaches a route. */
@Component
class ContainerProblems implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
    @Override
    public void customize(TomcatServletWebServerFactory factory) {
        // Added after Spring Boot's own valve, so it stands nearer the error and reports first.
        factory.addContextCustomizers(
                context -> context.getParent().getPipeline().addValve(new ProblemValve()));
    }

    private static final class ProblemValve extends ErrorReportValve {
        @Override
        protected void report(Request request, Response response, Throwable cause) {
            if (response.getStatus() < 400 || response.getContentWritten() > 0 || !response.setErrorReported()) {
                return;
            }
            try {
                response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
                response.setCharacterEncoding("UTF-8");
                var writer = response.getReporter();
                if (writer != null) {
                    Problem problem = problem(response, cause);
                    if (response.getStatus() == 500) {
                        response.setStatus(problem.status());
                    }
                    writer.write(JsonMapper.shared().writeValueAsString(problem));
                    response.finishResponse();
                }
            } catch (IOException | IllegalStateException e) {
                container.getLogger().debug("The caller left before its error was reported", e);
            }
        }

        private static Problem problem(Response response, Throwable cause) {
            return switch (response.getStatus()) {
                case 500 -> Problem.ofFault(cause);
                case 401, 403 -> Problem.ofStatus(response.getStatus(), response.getMessage());
                default ->
                    Problem.ofStatus(
                            response.getStatus(),
                            "The request's method, path or headers are malformed, too long or not supported.");
            };
        }
    }
}
