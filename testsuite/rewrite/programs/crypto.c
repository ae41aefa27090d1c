/* Known answers from FIPS 180-4 and FIPS 197, and a signature, through libcrypto's assembly. */
#include <openssl/evp.h>
#include <stdio.h>

static void print(const unsigned char *bytes, int size)
{
    while (size--)
        printf("%02x", *bytes++);
    putchar('\n');
}

static void encrypt_block(const EVP_CIPHER *cipher)
{
    static const unsigned char vector[16];
    unsigned char key[32];
    unsigned char text[1024];
    unsigned char result[sizeof(text) + 32];
    for (unsigned number = 0; number < sizeof(text); number++) {
        key[number % 32] = number % 32;
        text[number] = number % 16 * 0x11;
    }
    int size;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    EVP_EncryptInit_ex(context, cipher, NULL, key, vector);
    EVP_EncryptUpdate(context, result, &size, text, sizeof(text));
    print(result + size - 16, 16);
    EVP_CIPHER_CTX_free(context);
}

static int signs(EVP_PKEY *key)
{
    unsigned char signature[512];
    size_t size = sizeof(signature);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    return EVP_DigestSignInit(context, NULL, NULL, NULL, key) == 1 &&
           EVP_DigestSign(context, signature, &size, (const unsigned char *)"abc", 3) == 1 &&
           EVP_DigestVerifyInit(context, NULL, NULL, NULL, key) == 1 &&
           EVP_DigestVerify(context, signature, size, (const unsigned char *)"abc", 3) == 1;
}

int run(void)
{
    const EVP_MD *digests[] = {EVP_sha256(), EVP_sha1(), EVP_sha512(), EVP_md5(), EVP_sha3_256()};
    for (int number = 0; number < 5; number++) {
        unsigned char digest[EVP_MAX_MD_SIZE];
        unsigned size;
        EVP_Digest("abc", 3, digest, &size, digests[number], NULL);
        print(digest, (int)size);
    }
    encrypt_block(EVP_aes_128_ecb());
    encrypt_block(EVP_aes_256_cbc());
    encrypt_block(EVP_aes_128_gcm());
    encrypt_block(EVP_chacha20_poly1305());
    printf("signed: %d", signs(EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256")));
    printf(" %d", signs(EVP_PKEY_Q_keygen(NULL, NULL, "ED25519")));
    printf(" %d\n", signs(EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)1024)));
    return 0;
}
