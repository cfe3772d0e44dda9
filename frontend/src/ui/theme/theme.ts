import { createTheme, type CSSVariablesResolver } from '@mantine/core';

export const theme = createTheme({
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  headings: {
    fontWeight: '640',
    sizes: { h1: { fontSize: '1.5rem' }, h2: { fontSize: '1rem' }, h3: { fontSize: '0.875rem' } },
  },
  primaryColor: 'brand',
  // From this shade on, white text on brand, red and ember has a contrast of 4.5 or more.
  primaryShade: 7,
  // prettier-ignore
  colors: {
    brand: ['#eef2ff', '#dfe6ff', '#c2cfff', '#a3b7ff', '#8aa3ff', '#5b7cfa', '#4866ea', '#3955d6', '#2e45b4', '#263890'],
    ember: ['#fff4ea', '#ffe4cc', '#ffc999', '#ffab66', '#ff9240', '#f9771f', '#e65f0c', '#c2470a', '#9c390d', '#7c2f0e'],
    red: ['#fef2f2', '#fde0e0', '#fcc5c5', '#fba5a5', '#f88585', '#ef5555', '#dd3535', '#c52626', '#a31f1f', '#841d1d'],
    gray: ['#f6f7fa', '#eff1f6', '#e4e7ee', '#d8dce6', '#c0c6d4', '#98a1b3', '#636d82', '#4a5367', '#303849', '#161c2b'],
    dark: ['#e2e6ef', '#c0c7d6', '#9ea8bc', '#76819a', '#364056', '#2a3347', '#1f2738', '#171e2d', '#10151f', '#0b0f17'],
  },
  black: '#161c2b',
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  components: {
    Paper: { defaultProps: { radius: 'md' } },
    Text: { defaultProps: { size: 'sm' } },
    Anchor: { defaultProps: { inherit: true } },
    Tooltip: {
      defaultProps: { multiline: true, maw: 300, withArrow: true, events: { hover: true, focus: true, touch: true } },
    },
    Menu: { defaultProps: { shadow: 'md', position: 'bottom-end', withInitialFocusPlaceholder: false } },
    Checkbox: { defaultProps: { radius: 'sm' } },
    InputWrapper: { defaultProps: { inputWrapperOrder: ['label', 'input', 'error', 'description'] } },
  },
});

export const cssVariables: CSSVariablesResolver = () => ({
  variables: { '--hb-good-tint': '#22b573', '--hb-warning-tint': '#f5a800', '--hb-hot-tint': '#f9771f' },
  light: {
    '--mantine-color-dimmed': '#576176',
    '--mantine-color-placeholder': '#687287',
    '--mantine-color-error': '#c52626',
    '--mantine-color-anchor': '#3955d6',
    '--hb-canvas': '#f6f7fa',
    '--hb-line': '#e4e7ee',
    '--hb-good': '#11683c',
    '--hb-warning': '#824d00',
    '--hb-bad': '#b01f1f',
    '--hb-info': '#2e45b4',
    '--hb-neutral': '#4a5367',
    '--hb-hot': '#a63c08',
  },
  dark: {
    '--mantine-color-dimmed': '#9ea8bc',
    '--mantine-color-placeholder': '#8f9ab1',
    '--mantine-color-error': '#f88585',
    '--mantine-color-anchor': '#a3b7ff',
    '--hb-canvas': '#10151f',
    '--hb-line': '#2a3347',
    '--hb-good': '#63d69b',
    '--hb-warning': '#f5c15c',
    '--hb-bad': '#fb9a9a',
    '--hb-info': '#a3b7ff',
    '--hb-neutral': '#b4bccd',
    '--hb-hot': '#ffab66',
  },
});
