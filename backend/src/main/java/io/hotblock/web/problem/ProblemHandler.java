package io.hotblock.web.problem;

import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.problem.StoreFailures;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.validation.ConstraintViolationException;
import java.util.Comparator;
import org.apache.tomcat.util.http.InvalidParameterException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.MessageSourceResolvable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.validation.FieldError;
import org.springframework.web.ErrorResponse;
import org.springframework.web.HttpMediaTypeNotSupportedException;
import org.springframework.web.HttpRequestMethodNotSupportedException;
import org.springframework.web.bind.MethodArgumentNotValidException;
import org.springframework.web.bind.MissingServletRequestParameterException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.method.annotation.HandlerMethodValidationException;
import org.springframework.web.method.annotation.MethodArgumentTypeMismatchException;
import org.springframework.web.servlet.NoHandlerFoundException;
import org.springframework.web.util.DisconnectedClientHelper;

/** Turns whatever a route throws into a problem. */
@RestControllerAdvice
class ProblemHandler {
    private static final Logger log = LoggerFactory.getLogger(ProblemHandler.class);

    @ExceptionHandler
    ResponseEntity<Problem> refused(Refusal refusal) {
        return reply(Problem.of(refusal), HttpHeaders.EMPTY);
    }

    @ExceptionHandler
    ResponseEntity<Problem> unreadable(HttpMessageNotReadableException error) {
        return refused(JsonErrors.explain(error));
    }

    @ExceptionHandler
    ResponseEntity<Problem> invalidBody(MethodArgumentNotValidException error) {
        // The validator reports in no fixed order.
        var first = error.getFieldErrors().stream().min(Comparator.comparing(FieldError::getField));
        return invalid(
                "body", first.isPresent() ? first.get() : error.getAllErrors().get(0));
    }

    @ExceptionHandler
    ResponseEntity<Problem> invalidParameter(HandlerMethodValidationException error) {
        var result = error.getParameterValidationResults().get(0);
        return invalid(
                String.valueOf(result.getMethodParameter().getParameterName()),
                result.getResolvableErrors().get(0));
    }

    @ExceptionHandler
    ResponseEntity<Problem> violated(ConstraintViolationException error) {
        var violation = error.getConstraintViolations().iterator().next();
        return invalid(violation.getPropertyPath().toString(), violation.getMessage());
    }

    @ExceptionHandler
    ResponseEntity<Problem> mistypedParameter(MethodArgumentTypeMismatchException error) {
        return invalid(error.getName(), "must be " + JsonErrors.describe(error.getRequiredType()));
    }

    @ExceptionHandler
    ResponseEntity<Problem> missingParameter(MissingServletRequestParameterException error) {
        return invalid(error.getParameterName(), "is required");
    }

    @ExceptionHandler
    ResponseEntity<Problem> other(Exception error, HttpServletRequest request) {
        if (error instanceof ErrorResponse response && response.getStatusCode().is4xxClientError()) {
            var problem = Problem.ofStatus(response.getStatusCode().value(), detail(response, request));
            return reply(problem, response.getHeaders());
        }
        if (error instanceof InvalidParameterException) {
            return reply(Problem.ofStatus(400, "The query string is not validly encoded."), HttpHeaders.EMPTY);
        }
        if (StoreFailures.isOne(error)) {
            log.warn("{} {} failed: {}", request.getMethod(), request.getRequestURI(), error.toString());
        } else if (!DisconnectedClientHelper.isClientDisconnectedException(error)) {
            log.error("{} {} failed", request.getMethod(), request.getRequestURI(), error);
        }
        return reply(Problem.ofFault(error), HttpHeaders.EMPTY);
    }

    private static String detail(ErrorResponse error, HttpServletRequest request) {
        if (error instanceof NoHandlerFoundException) {
            return "There is no route %s. /api/v1/openapi.json lists the routes.".formatted(request.getRequestURI());
        } else if (error instanceof HttpRequestMethodNotSupportedException) {
            return "%s does not take %s. Use one of %s."
                    .formatted(
                            request.getRequestURI(),
                            request.getMethod(),
                            error.getHeaders().getAllow());
        } else if (error instanceof HttpMediaTypeNotSupportedException) {
            return "Send the body as JSON, with the header \"Content-Type: application/json\".";
        }
        return String.valueOf(error.getBody().getDetail());
    }

    private ResponseEntity<Problem> invalid(String name, MessageSourceResolvable error) {
        return invalid(error instanceof FieldError field ? field.getField() : name, error.getDefaultMessage());
    }

    private ResponseEntity<Problem> invalid(String field, String message) {
        var complaint = "must not be null".equals(message) ? "is required" : message;
        return refused(Refusal.invalid(field, "\"%s\" %s.".formatted(field, complaint)));
    }

    private static ResponseEntity<Problem> reply(Problem problem, HttpHeaders headers) {
        return ResponseEntity.status(problem.status())
                .headers(headers)
                .contentType(MediaType.APPLICATION_PROBLEM_JSON)
                .body(problem);
    }
}
