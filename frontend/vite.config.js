import react from '@vitejs/plugin-react';
import process from 'node:process';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: 'target/console',
    // The content security policy allows no fonts in data: URLs.
    assetsInlineLimit: 0,
    // The first page needs the entry chunk whole. Split, it would load our styles before Mantine's, which they override.
    chunkSizeWarningLimit: 950,
    reportCompressedSize: false,
  },
  server: { proxy: { '/api/': process.env.HOTBLOCK_URL ?? 'http://127.0.0.1:8080' } },
});
