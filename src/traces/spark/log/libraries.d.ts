declare module 'lz4js/xxh32.js' {
  export function hash(seed: number, bytes: Uint8Array, start: number, length: number): number;
}

declare module 'lzfjs' {
  export function decompress(bytes: Uint8Array): Buffer;
}
