import react from '@vitejs/plugin-react';
import process from 'node:process';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: 'target/console',
    // The content security policy allows no fonts in data: URLs.
    assetsInlineLimit: 0,
    // One chunk, so that a console that has loaded needs nothing more of the service than its API.
    chunkSizeWarningLimit: 1600,
    reportCompressedSize: false,
  },
  server: { proxy: { '/api/': process.env.HOTBLOCK_URL ?? 'http://127.0.0.1:8080' } },
});
