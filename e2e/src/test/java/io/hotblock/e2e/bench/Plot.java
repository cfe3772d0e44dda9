package io.hotblock.e2e.bench;

import java.util.List;
import java.util.function.Function;

/** SVG line charts side by side. A point is a median, and its whisker spans the rounds. */
final class Plot {
    /** Of Okabe and Ito's palette, which colour-blind readers can tell apart. */
    private static final List<String> COLOURS = List.of("#0072b2", "#d55e00", "#009e73");

    private static final int PANEL = 300;
    private static final int LEFT = 62;
    private static final int WIDTH = 215;
    private static final int TOP = 55;
    private static final int BOTTOM = 235;

    private final StringBuilder body = new StringBuilder();
    private final String xTitle;
    private final List<String> xLabels;
    private final Function<Sample, Double> figure;
    private int panels;

    Plot(String xTitle, List<String> xLabels, Function<Sample, Double> figure) {
        this.xTitle = xTitle;
        this.xLabels = xLabels;
        this.figure = figure;
    }

    /** There is a race for each label. */
    void addPanel(String title, List<Race> races) {
        List<String> names = races.get(0).names();
        double most = races.stream()
                .flatMap(race -> race.samples().stream())
                .flatMap(List::stream)
                .mapToDouble(figure::apply)
                .max()
                .orElseThrow();
        double step = roundUp(most / 5);
        int steps = (int) Math.ceil(most / step);
        draw("<g transform='translate(%d)'>", PANEL * panels);
        draw("<text x='%d' y='42' font-weight='bold'>%s</text>", LEFT, title);
        for (int line = 0; line <= steps; line++) {
            double y = y(line, steps);
            draw("<path d='M%d %.1fh%d' stroke='#ddd'/>", LEFT, y, WIDTH);
            draw(
                    "<text x='%d' y='%.1f' text-anchor='end'>%s</text>",
                    LEFT - 6, y + 4, line == 0 ? "0" : Figures.number(line * step));
        }
        for (int point = 0; point < xLabels.size(); point++) {
            draw("<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x(point), BOTTOM + 16, xLabels.get(point));
        }
        draw("<text x='%d' y='%d' text-anchor='middle'>%s</text>", LEFT + WIDTH / 2, BOTTOM + 34, xTitle);
        for (int contender = 0; contender < names.size(); contender++) {
            addLine(races, contender, step * steps);
            if (panels == 0) {
                draw(
                        "<text x='%d' y='18' fill='%s'>● %s</text>",
                        LEFT + 78 * contender, COLOURS.get(contender), names.get(contender));
            }
        }
        draw("</g>");
        panels++;
    }

    String svg() {
        return Figures.text(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='280' font-family='sans-serif' font-size='11'>%n"
                        + "<rect width='100%%' height='100%%' fill='white'/>%n%s</svg>%n",
                PANEL * panels, body);
    }

    private void addLine(List<Race> races, int contender, double top) {
        String colour = COLOURS.get(contender);
        StringBuilder points = new StringBuilder();
        for (int point = 0; point < races.size(); point++) {
            Series series = races.get(point).series(contender, figure);
            points.append(Figures.text(" %.1f,%.1f", x(point), y(series.median(), top)));
            draw(
                    "<path d='M%.1f %.1fV%.1f' stroke='%s'/>",
                    x(point), y(series.least(), top), y(series.most(), top), colour);
            draw("<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'/>", x(point), y(series.median(), top), colour);
        }
        draw(
                "<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>",
                points.toString().strip(), colour);
    }

    private double x(int point) {
        return LEFT + WIDTH * (point + 0.5) / xLabels.size();
    }

    private static double y(double value, double top) {
        return BOTTOM - (BOTTOM - TOP) * value / top;
    }

    /** To 1, 2 or 5 times a power of ten. */
    private static double roundUp(double value) {
        double power = Math.pow(10, Math.floor(Math.log10(value)));
        return power * (value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
    }

    private void draw(String format, Object... values) {
        body.append(Figures.text(format, values)).append('\n');
    }
}
