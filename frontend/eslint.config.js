import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

export default defineConfig({ ignores: ['target', 'src/api/schema.d.ts'] }, js.configs.recommended, {
  files: ['src/**/*.{ts,tsx}'],
  extends: [typescript.configs.recommendedTypeChecked, reactHooks.configs.flat.recommended],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    'no-restricted-imports': [
      'error',
      { name: '@tanstack/react-query', importNames: ['useMutation'], message: 'useAction sends a change only once.' },
    ],
    eqeqeq: ['error', 'always', { null: 'ignore' }],
    '@typescript-eslint/explicit-module-boundary-types': 'error',
    '@typescript-eslint/no-non-null-assertion': 'error',
  },
});
